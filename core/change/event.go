package change

import (
	"strings"
	"unicode"

	"github.com/stackshift-io/stackshift/core/model"
)

// Event is a Kubernetes event about a StackSet, Stack or StackExperiment, or about what a StackSet has left borrowed.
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
	EventFailedManageStack    EventReason = "FailedManageStack"
	EventFailedManageStackSet EventReason = "FailedManageStackSet"
)

// Topic is what a write is about. It gives the reasons of the events that report
// the write: the topic Service has CreatedService and FailedManageService, for example.
type Topic string

// The topics of the kinds in package model. Routers, workloads and providers declare their own.
const (
	TopicStackSet         Topic = "StackSet"
	TopicStackSetStatus   Topic = "StackSetStatus"
	TopicStack            Topic = "Stack"
	TopicNewStack         Topic = "NewStack"
	TopicExcessStack      Topic = "ExcessStack"
	TopicStackStatus      Topic = "StackStatus"
	TopicHPA              Topic = "HPA"
	TopicService          Topic = "Service"
	TopicConfigMap        Topic = "ConfigMap"
	TopicSecret           Topic = "Secret"
	TopicCredentials      Topic = "PlatformCredentialsSet"
	TopicExperiment       Topic = "Experiment"
	TopicExperimentStatus Topic = "ExperimentStatus"
	TopicArm              Topic = "Arm"
)

// Failure is the reason of the warnings on this topic.
func (t Topic) Failure() EventReason {
	switch t {
	case TopicNewStack:
		return "FailedCreateStack"
	case TopicExcessStack:
		return "FailedDeleteStack"
	case TopicStackSetStatus, TopicStackStatus, TopicExperimentStatus:
		return EventReason("FailedUpdate" + t)
	case TopicConfigMap, TopicSecret:
		return EventReason("FailedManage" + t + "Refs")
	default:
		return EventReason("FailedManage" + t)
	}
}

// noun ends the reason of the event for a successful write. A topic that
// is a kind's name with a further word reports its successes as the kind.
func (t Topic) noun(kind model.Kind) string {
	if t == TopicNewStack || strings.HasPrefix(string(t), string(kind)) {
		return string(kind)
	}
	return string(t)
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
