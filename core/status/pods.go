package status

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// podTrouble has a condition of its own, which holds the pod's reason and nothing else. A new process reads it back.
const podTrouble change.Severity = v1.ConditionPodTrouble

// The reasons of the events about a Stack's pods.
const (
	EventPodFailed  change.EventReason = "PodFailed"
	EventPodBlocked change.EventReason = "PodBlocked"
)

// reportPods tells why some of a Stack's pods are not ready, even if the gate does without them.
// A slow start and an eviction pass by themselves, and are no event.
func (r *reporter) reportPods(s *observed.Stack) {
	found := s.Live.Diagnosis
	if found.Why == "" || !s.Live.Short() {
		return
	}
	finding := change.Finding{
		Subject: s.Stack.Stack, Severity: podTrouble, Reason: found.Trouble.Reason(), Message: found.Why,
	}
	switch found.Trouble {
	case model.PodFailed:
		finding.Event = EventPodFailed
	case model.PodBlocked:
		finding.Event = EventPodBlocked
	default:
	}
	r.Note(finding)
}
