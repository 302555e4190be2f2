// Package ownservice is the router for the team's own Service, which spec.workloadRef names.
//
// That Service selects the pods of all revisions. Beside another router it is pinned to one of them while there are
// several, and carries no weights. Without one it is the router: each revision has the share that its ready pods
// give it, and the weights stand in status.traffic. It is then pinned only to drain the revisions that are to go.
package ownservice

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Router implements router.Router.
type Router struct{ router.Defaults }

// Traits implements router.Router.
func (Router) Traits() router.Traits { return router.Traits{StatusOnly: true, Portless: true} }

// Fields implements router.Router.
func (Router) Fields() []string { return nil }

// Port implements router.Router.
func (Router) Port(*v1.Routing) (intstr.IntOrString, bool) { return intstr.IntOrString{}, false }

// AskedBy implements router.Router.
func (Router) AskedBy(set *v1.StackSet) bool { return set.Spec.WorkloadRef != nil }

// CarriesWeights implements router.Router.
func (Router) CarriesWeights(c *model.Container, key model.Key) bool {
	return c.Referent != nil && c.Referent.Service != nil && key == model.KeyOf(c.Referent.Service)
}

// Read implements router.Router.
func (Router) Read(in *router.Input, _ router.Role) router.Routes {
	if in.Referent == nil {
		return nil
	}
	r := &routes{in: in, service: in.Referent.Service, alone: !loan.PinsService(in.StackSet), pinned: model.NoStack}
	if version := loan.PinnedTo(r.service); version != "" {
		r.pinned = in.FindRevision(version)
	}
	return r
}

// routes implements router.Routes.
type routes struct {
	router.NoRoutes

	in *router.Input
	// service is nil if none is named.
	service *corev1.Service
	// alone means that the StackSet has no other router.
	alone bool
	// pinned is the Stack that the Service selects, or model.NoStack if it selects all.
	pinned int
}

func (r *routes) State() router.State {
	state := router.State{Shares: make([]router.Share, len(r.in.Stacks)), Follows: true, ChangesOver: r.service != nil}
	if r.pinned != model.NoStack {
		state.Shares[r.pinned].Serving = true
		changedAt := pinnedBy(model.LoanOf(r.service))
		for i := range state.Shares {
			state.Shares[i].ChangedAt = changedAt
		}
	}
	if r.alone {
		state.Pods = make([]int32, len(r.in.Stacks))
		for i := range state.Pods {
			if r.in.Stacks[i].IsRevision() && (r.pinned == model.NoStack || r.pinned == i) {
				state.Pods[i] = r.in.Backends[i].Ready
			}
			state.Shares[i].ChangedAt = model.Later(state.Shares[i].ChangedAt, r.abortedAt(i))
		}
	}
	return state
}

// abortedAt returns when a Stack's attempt was aborted, or the zero time.
// The pin follows in the same pass, so that pass must not take the Stack for drained.
func (r *routes) abortedAt(stack int) time.Time {
	record := history.Of(r.in.StackSet.Status.Release, &r.in.Stacks[stack])
	if record == nil || record.Outcome != v1.OutcomeAborted || record.FinishedAt == nil {
		return time.Time{}
	}
	return model.EndOfSecond(record.FinishedAt.Time)
}

// Reach leaves the question to any other router. The Service selects no arm.
func (r *routes) Reach(stack int) router.Reach {
	if r.alone && r.in.Stacks[stack].IsRevision() {
		return router.Reaches
	}
	return router.NoRoute
}

// CheckMatchAndMirror leaves the question to the routers that stand beside this one. Without any, the Table refuses.
func (*routes) CheckMatchAndMirror(router.MatchAndMirror) error { return nil }

// CheckRelease implements router.ReleaseChecker.
func (r *routes) CheckRelease(plan *v1.Release) error {
	hasWeight := func(arm v1.StepArm) bool { return arm.Weight > 0 }
	for i := range plan.Steps {
		if e := plan.Steps[i].Experiment; r.alone && e != nil && slices.ContainsFunc(e.Arms, hasWeight) {
			return fmt.Errorf("spec.release.steps[%d] gives an arm weight, which takes a router: add one, or remove it", i)
		}
	}
	return nil
}
