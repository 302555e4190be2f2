package receiver

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	alertPath  = "/v2/enqueue"
	changePath = "/v2/change/enqueue"
	maxSummary = 1024
)

// alert is one of the two that a StackSet can have open. Each has a dedup key of its own.
type alert string

const (
	releaseAlert alert = "release"
	stallAlert   alert = "stall"
)

// pagerDutyEvent is an event of the Events API v2. A change event has no action and no dedup key.
type pagerDutyEvent struct {
	RoutingKey string            `json:"routing_key"`
	Action     string            `json:"event_action,omitempty"`
	DedupKey   string            `json:"dedup_key,omitempty"`
	Payload    *pagerDutyPayload `json:"payload,omitempty"`
}

type pagerDutyPayload struct {
	Summary   string    `json:"summary"`
	Source    string    `json:"source"`
	Timestamp string    `json:"timestamp"`
	Severity  string    `json:"severity,omitempty"`
	Component string    `json:"component,omitempty"`
	Group     string    `json:"group,omitempty"`
	Class     v1.Reason `json:"class,omitempty"`
	Details   facts     `json:"custom_details"`
}

func sendToPagerDuty(ctx context.Context, t *try) Result {
	for _, event := range pagerDutyEventsOf(&t.message) {
		event.RoutingKey = t.secrets.routingKey
		// PagerDuty's own pages give the address with the path of alerts.
		target := *t.secrets.url
		base := strings.TrimSuffix(strings.TrimSuffix(target.Path, "/"), alertPath)
		target.Path = base + alertPath
		if event.Action == "" {
			target.Path = base + changePath
		}
		if reply := t.post(ctx, &target, plainJSON, event); !reply.Accepted() {
			return pagerDutyFailure(reply)
		}
	}
	return Result{}
}

// pagerDutyEventsOf pages for trouble, and makes a change event of anything else. That comes
// after the resolves because it alone has no key, and would be repeated if one of them failed.
func pagerDutyEventsOf(m *message) []pagerDutyEvent {
	n := &m.Notification
	// The key has the UID, so that no StackSet of the same name in another cluster can resolve an alert.
	key := func(a alert) string { return "stackshift/" + string(m.uid) + "/" + string(a) }
	payload := &pagerDutyPayload{
		Summary: clip(m.headline()+": "+n.Message, maxSummary), Source: m.origin(), Timestamp: m.time(), Details: m.facts(),
	}
	if m.tone() == trouble {
		payload.Severity, payload.Component, payload.Group, payload.Class = "error", n.Stack, m.Namespace, n.Reason
		opened := releaseAlert
		if n.Occasion == v1.OccasionStalled {
			opened = stallAlert
		}
		return []pagerDutyEvent{{Action: "trigger", DedupKey: key(opened), Payload: payload}}
	}
	var events []pagerDutyEvent
	for _, ended := range alertsEndedBy(n.Occasion) {
		events = append(events, pagerDutyEvent{Action: "resolve", DedupKey: key(ended)})
	}
	return append(events, pagerDutyEvent{Payload: payload})
}

// alertsEndedBy is for an occasion that is no trouble itself. A start resolves the last release's alert,
// or the next failure would join one that has been acknowledged, and page nobody.
func alertsEndedBy(occasion v1.Occasion) []alert {
	switch occasion {
	case v1.OccasionPromoted:
		return []alert{releaseAlert, stallAlert}
	case v1.OccasionStarted, v1.OccasionAborted, v1.OccasionRolledBack:
		return []alert{releaseAlert}
	default:
		return nil
	}
}

var aboutRoutingKey = regexp.MustCompile(`(?i)routing.?key`)

// pagerDutyFailure tells a bad event from a bad key, both of which get a 400.
func pagerDutyFailure(r reply) Result {
	var answer struct {
		Status string `json:"status"`
	}
	switch {
	case r.status != http.StatusBadRequest:
	case aboutRoutingKey.Match(r.body):
		r.Problem = "PagerDuty does not accept the routing key"
	case json.Unmarshal(r.body, &answer) == nil && answer.Status == "invalid event":
		r.Problem, r.Final = "PagerDuty finds the event invalid", true
	}
	return r.Result
}
