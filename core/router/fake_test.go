package router_test

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var noon = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// fake is a router and its routes, which answer as they are told and note what they are given.
type fake struct {
	router.Defaults
	router.NoRoutes

	noun                          string
	dropped, perStack, statusOnly bool
	port                          intstr.IntOrString
	state                         router.State
	reach                         router.Reach
	// completeAt is zero for routes that are not complete.
	completeAt time.Time
	// objection is the answer to every check.
	objection error
	hidden    string

	role             router.Role
	goal             router.Goal
	removed, cleaned bool
}

func (f *fake) Traits() router.Traits {
	return router.Traits{Noun: f.noun, Remedy: f.noun, PerStack: f.perStack, StatusOnly: f.statusOnly}
}

func (f *fake) Feature() model.Feature {
	return model.Feature{Kinds: []model.KindInfo{{NamedAfterStack: !f.statusOnly}}}
}

func (f *fake) Fields() []string { return []string{"spec." + f.noun} }

func (f *fake) Port(*v1.Routing) (intstr.IntOrString, bool) { return f.port, !f.dropped }

func (f *fake) Validate(*v1.Routing) error { return f.objection }

func (f *fake) CheckLimits(*v1.Routing) error { return f.objection }

func (f *fake) CheckNew(*v1.Routing) error { return f.objection }

func (f *fake) CheckName(*model.Container, string) error { return f.objection }

func (f *fake) CheckMatchAndMirror(router.MatchAndMirror) error { return f.objection }

func (f *fake) CarriesWeights(_ *model.Container, key model.Key) bool { return key.Name == f.noun }

func (f *fake) Hidden(*model.Container) string { return f.hidden }

func (f *fake) Read(_ *router.Input, role router.Role) router.Routes {
	f.role = role
	return f
}

func (f *fake) State() router.State { return f.state }

func (f *fake) Reach(int) router.Reach { return f.reach }

func (f *fake) Pending(int) string { return f.noun }

func (f *fake) CompleteSince() (time.Time, bool) { return f.completeAt, !f.completeAt.IsZero() }

func (f *fake) PlanWeights(_ *change.Builder, goal router.Goal) change.Task {
	f.goal = goal
	return change.Task{}
}

func (f *fake) PlanConversionEnd(*change.Builder, change.Task) { f.cleaned = true }

func (f *fake) PlanRemoval(*change.Builder, change.Task) { f.removed = true }

// steady returns the shares of routes that are at rest.
func steady(weights ...traffic.Weight) []router.Share {
	shares := make([]router.Share, len(weights))
	for i, weight := range weights {
		shares[i] = router.Share{Weight: weight, Ungated: weight, Serving: weight > 0}
	}
	return shares
}

func own(shares []router.Share) router.State {
	return router.State{Shares: shares, OwnWeights: true, Exists: true}
}

// inputWith returns a Stack for each of some percentages, which stand in status.traffic.
func inputWith(reported ...v1.Weight) *router.Input {
	c := &model.Container{StackSet: &v1.StackSet{}}
	c.Options = &model.Options{SourceSwitchTTL: switchTTL}
	in := &router.Input{Container: c}
	for i, weight := range reported {
		name := fmt.Sprintf("app-v%d", i+1)
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}}
		c.Stacks = append(c.Stacks, model.Stack{Stack: stack, ServiceName: name})
		c.StackSet.Status.Traffic = append(c.StackSet.Status.Traffic, v1.ActualTraffic{ServiceName: name, Weight: weight})
		in.Backends = append(in.Backends, router.Backend{HasPort: true})
	}
	return in
}

func listOf(fakes ...*fake) router.List {
	var list router.List
	for _, f := range fakes {
		list = append(list, f)
	}
	return list
}

// tableOf reads some routers for two Stacks, of which status.traffic gives the first 10%.
func tableOf(fakes ...*fake) *router.Table { return listOf(fakes...).Read(inputWith(10, 90)) }

func builderAt(table *router.Table, now time.Time) *change.Builder {
	return (&change.Scope{Container: table.Container, Clock: model.NewClock(now)}).Builder()
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
