package change

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/stackshift-io/stackshift/core/model"
)

// Event is a Kubernetes event about a StackSet, Stack or StackExperiment.
type Event struct {
	Subject model.Object
	Warning bool
	Reason  EventReason
	Message string
}

// EventReason is the reason of an event.
type EventReason string

// The reasons that no Topic gives.
const (
	EventTrafficSwitched      EventReason = "TrafficSwitched"
	EventTrafficNotSwitched   EventReason = "TrafficNotSwitched"
	EventFailedManageSegments EventReason = "FailedManageSegments"
	EventFailedManageStack    EventReason = "FailedManageStack"
	EventFailedManageStackSet EventReason = "FailedManageStackSet"
)

// Topic is what a write is about. It gives the reasons of the events that report the write.
type Topic string

// The topics.
const (
	TopicStackSet          Topic = "StackSet"
	TopicStackSetStatus    Topic = "StackSetStatus"
	TopicStack             Topic = "Stack"
	TopicNewStack          Topic = "NewStack"
	TopicExcessStack       Topic = "ExcessStack"
	TopicStackStatus       Topic = "StackStatus"
	TopicDeployment        Topic = "Deployment"
	TopicCloneSet          Topic = "CloneSet"
	TopicHPA               Topic = "HPA"
	TopicService           Topic = "Service"
	TopicIngress           Topic = "Ingress"
	TopicIngressSegment    Topic = "IngressSegment"
	TopicRouteGroup        Topic = "RouteGroup"
	TopicRouteGroupSegment Topic = "RouteGroupSegment"
	TopicHTTPRoute         Topic = "HTTPRoute"
	TopicAcknowledgement   Topic = "Acknowledgement"
	TopicConfigMap         Topic = "ConfigMap"
	TopicSecret            Topic = "Secret"
	TopicCredentials       Topic = "PlatformCredentialsSet"
	TopicExperiment        Topic = "Experiment"
	TopicExperimentStatus  Topic = "ExperimentStatus"
	TopicArm               Topic = "Arm"
	TopicJob               Topic = "Job"
	TopicPod               Topic = "Pod"
	TopicClaim             Topic = "PersistentVolumeClaim"
	TopicHeadless          Topic = "HeadlessService"
	TopicRevision          Topic = "ControllerRevision"
)

// ofGroups reports whether the topic's objects are too many for each to be an event, or to be looked for before it is made.
func (t Topic) ofGroups() bool {
	return t == TopicPod || t == TopicClaim || t == TopicHeadless || t == TopicRevision
}

// Failure is the reason of the warnings on this topic.
func (t Topic) Failure() EventReason {
	switch t {
	case TopicNewStack:
		return "FailedCreateStack"
	case TopicExcessStack:
		return "FailedDeleteStack"
	case TopicStackSetStatus, TopicStackStatus, TopicExperimentStatus:
		return EventReason("FailedUpdate" + t)
	case TopicAcknowledgement:
		return TopicHTTPRoute.Failure()
	case TopicConfigMap, TopicSecret:
		return EventReason("FailedManage" + t + "Refs")
	default:
		return EventReason("FailedManage" + t)
	}
}

// AppliedEvents returns the events that report the applied writes.
func AppliedEvents(writes []Write, outcomes []Outcome) []Event {
	var events []Event
	for i, outcome := range outcomes {
		if outcome.Result != Applied {
			continue
		}
		w := &writes[i]
		if w.Verb != UpdateStatus && !w.Topic.ofGroups() && w.Topic != TopicAcknowledgement {
			done := map[Verb]string{Create: "Created", Update: "Updated", Delete: "Deleted"}[w.Verb]
			noun := strings.TrimPrefix(strings.TrimSuffix(string(w.Topic), "Segment"), "New")
			events = append(events, Event{
				Subject: w.Subject,
				Reason:  EventReason(done + noun),
				Message: fmt.Sprintf("%s %s %s", done, w.Key().Kind, w.Key().Name),
			})
		}
		events = append(events, w.Events...)
	}
	return events
}

// maxMessage keeps a message within what an event may carry.
const maxMessage = 1000

// Plain makes text fit for an event, a condition or a terminal: one line, of bounded length.
func Plain(text string) string {
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
