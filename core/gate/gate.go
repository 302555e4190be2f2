// Package gate is the one capacity gate. A Stack's share grows, or it gets matched or mirrored requests,
// only if it has enough ready units for the size that is planned in this pass, and all its objects.
//
// Only the Stacks that gain are judged, so a fix can ship however unwell the Stack is that it replaces.
//
// A Stack that takes in traffic from a failed or unhealthy one is asked for less: see CheckRefuge.
//
// Three cases skip the checks. One is a person's --force. When nothing serves at all there is
// nothing to protect, and Fallback chooses, unless the first Stack of a release is awaited.
// The share of a deleted Stack is spread by router.FillUp while the routes are read, so the gate sees no growth.
package gate

import (
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Admitted is what may reach the routes.
type Admitted struct {
	Changes change.Set
	// Weights is nil if no traffic may move. A switch is admitted whole or not at all.
	Weights traffic.Weights
	// MatchAndMirror means that the candidate may be sent the matched and mirrored requests that are desired.
	MatchAndMirror bool
	// Changeover is the gate for a router that sends everything to one Stack. It is nil without such a router.
	Changeover *router.Changeover
}

// Admit decides how much of what is desired is safe now.
func Admit(scope *change.Scope, o *observed.State, want *desired.State, floors sizing.Floors) Admitted {
	j := judge{o: o, want: want, floors: floors}
	if !o.Routed {
		return Admitted{Weights: want.Next}
	}
	b := scope.Builder()
	admitted := Admitted{MatchAndMirror: j.mayMatchAndMirror(), Changeover: j.changeover()}
	if finding := j.objection(); finding != nil {
		b.Note(*finding)
	} else if want.Next.Sum() > 0 {
		j.reportUnroutable(b)
		admitted.Weights = j.admitWeights(b)
	}
	admitted.Changes = b.Set
	return admitted
}

// judge is what the gate knows. want is nil for a Fallback, which knows of no desire.
type judge struct {
	o      *observed.State
	want   *desired.State
	floors sizing.Floors
}

func (j *judge) desired(stack int) desired.Stack {
	if j.want == nil {
		return desired.Stack{}
	}
	return j.want.Stacks[stack]
}

func (j *judge) ready(stack int) bool {
	switch want := j.desired(stack); want.Admission {
	case desired.ByForce:
		return true
	case desired.AsRefuge:
		return CheckRefuge(j.o, stack).None()
	default:
		return CheckAt(j.o, stack, want.Size, j.floors.Of(stack)).None()
	}
}

// objection returns what keeps all traffic where it is, whichever Stacks are ready, or nil.
func (j *judge) objection() *change.Finding {
	finding := func(severity change.Severity, reason v1.Reason, message string) *change.Finding {
		return &change.Finding{
			Subject: j.o.StackSet, Severity: severity, Reason: reason, Event: change.EventTrafficNotSwitched, Message: message,
		}
	}
	if j.want.Next.Sum() == 0 {
		if j.o.StackSet.Status.ObservedStackVersion == "" || j.want.FirstWhenReady {
			return nil // The first Stack has yet to be made, or to be ready.
		}
		return finding(change.Stalled, v1.ReasonUnknownStack,
			"there is no Stack to take the traffic: set a new spec.stackTemplate.spec.version")
	}
	if why := j.o.Routes.Unreadable(); why != "" {
		return finding(change.Reconciling, v1.ReasonTrafficWaiting, "no traffic moves while "+why)
	}
	if why := j.o.Routes.CheckWeights(j.want.Next); why != "" {
		return finding(change.Stalled, v1.ReasonLimitExceeded, "the present weights stay, as "+why)
	}
	return nil
}

func (j *judge) reportUnroutable(b *change.Builder) {
	routes := j.o.Routes
	for i := range j.o.Stacks {
		s := &j.o.Stacks[i]
		weighted := j.desired(i).Weight > 0 || routes.Shares[i].Weight > 0
		if weighted && !s.InvalidSpec && !routes.Routable(i) {
			b.Stall(s.Stack.Stack, v1.ReasonNotRoutable, change.EventFailedManageStack,
				"the Stack has weight, but no route can reach it: %s, or switch to a new version", routes.Routers().Remedy())
		}
	}
}

// admitWeights returns the next weights if every Stack that gains by them is ready.
func (j *judge) admitWeights(b *change.Builder) traffic.Weights {
	routes, next := j.o.Routes, j.want.Next
	var unready []string
	for i, weight := range next {
		if routes.Grows(i, weight) && (!routes.Routable(i) || !j.ready(i)) {
			unready = append(unready, j.o.Stacks[i].Name)
		}
	}
	if unready == nil || j.want.LastResort {
		return next
	}
	if j.want.FirstWhenReady {
		// Every new application waits like this, so it is no event.
		b.Wait(j.o.StackSet, v1.ReasonTrafficWaiting, "", "nothing is routed until %s is ready", unready[0])
		return nil
	}
	var admitted traffic.Weights
	if !routes.Serves() {
		admitted = j.fallback()
	}
	if !slices.Equal(admitted, next) {
		b.Wait(j.o.StackSet, v1.ReasonTrafficWaiting, change.EventTrafficNotSwitched,
			"stacks not ready: %s", strings.Join(unready, ", "))
	}
	return admitted
}

// mayMatchAndMirror also needs the stable Stack's routes to be valid for a mirror, which is a copy of them.
func (j *judge) mayMatchAndMirror() bool {
	asked := j.want.MatchAndMirror
	if asked.Empty() || asked.Mirror > 0 && j.o.Stacks[asked.Stable].InvalidRoutes {
		return false
	}
	return j.ready(asked.Candidate)
}
