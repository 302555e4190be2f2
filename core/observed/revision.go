package observed

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
)

// revisionOf observes the pods of a Stack that stands for one revision of a referenced workload.
func revisionOf(c *model.Container, s *model.Stack) workload.Revision {
	r := c.Referent
	if r == nil || r.Workload == nil {
		return workload.Revision{}
	}
	revision := builtin.Workloads().Referable(r.Key.Kind).ObserveRevision(c, s.Version())
	// All of a revision's pods have its template, and it needs no object to have none.
	revision.Exists, revision.Current = true, true
	revision.Updated, revision.UpdatedReady = revision.Replicas, revision.Ready
	revision.Selector = r.SelectorOf(s.Version())
	if servesAllRevisions(r, s, &revision.State) {
		revision.ServingSelector = r.Selector
	}
	return revision
}

// servesAllRevisions reports whether a revision's Service is to select the pods of any. A workload that is not held may
// replace the stable pods at any time. If it has, their Service stays as it is, since routes may still lead there.
func servesAllRevisions(r *model.Referent, s *model.Stack, pods *workload.State) bool {
	if !r.Held && s.Version() == r.Stable {
		return true
	}
	if pods.Size > 0 || pods.Replicas > 0 {
		return false
	}
	live := model.Find[*corev1.Service](s.Owned, s.ServiceName)
	return live != nil && maps.Equal(live.Spec.Selector, r.Selector)
}

func (o *State) evidenceOf(s *Stack, clock *model.Clock) workload.Evidence {
	if s.IsRevision() {
		return workload.Evidence{PodSummary: revisionOf(o.Container, s.Stack).Refusal}
	}
	return s.Workload.Evidence(s.Stack, clock)
}

// Sizes reports whether a write to an object may change the size of a Stack.
func (o *State) Sizes(key model.Key, stack int) bool {
	s := &o.Stacks[stack]
	if s.IsRevision() {
		return key == revisionOf(o.Container, s.Stack).SizedBy
	}
	return key.Name == s.Name && (key.Kind == model.KindStack || string(key.Kind) == s.Workload.ScaleTarget(s.Stack).Kind)
}
