package router

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Table is the routing of one container: what all its routers carry, as if they were one.
//
// Routers may stand side by side, and then carry the same weights. Moving from one to another is just a
// time in which both do: see merge for how they are read, and PlanRetirement for when the first one goes.
type Table struct {
	*Input
	// Shares has an entry for each Stack. The weights add up to the whole, or are all zero.
	Shares []Share

	routers  List
	members  []member
	reported traffic.Weights
}

// member is one router that has routes in the container, or wants some.
type member struct {
	Routes
	traits Traits
	state  State
	// asked means that the StackSet has the router's block, and leaving that its routes are to go.
	asked, leaving bool
}

// Read returns what the routes of a container carry. Where one router's objects say
// nothing, those of the next in the list speak, and after all of them status.traffic does.
func (l List) Read(in *Input) *Table {
	t := &Table{Input: in, routers: l, reported: Reported(in.Container), members: make([]member, 0, 1)}
	successor := l.successor(in.StackSet)
	assumed := t.reported
	for i, r := range slices.Backward(l) {
		m := member{traits: r.Traits(), asked: asks(in.StackSet, r)}
		m.leaving = !m.asked && (successor != "" || !m.traits.PerStack)
		role := Role{Assumed: assumed, Leaving: m.leaving}
		if m.leaving {
			role.ReplacedBy = successor
		}
		m.Routes = r.Read(in, role)
		if m.Routes == nil {
			continue
		}
		m.state = m.State()
		t.members = append(t.members, m)
		if m.carries() && i > 0 {
			assumed = WeightsOf(m.state.Shares)
		}
	}
	slices.Reverse(t.members)
	t.Shares = t.merge()
	return t
}

// successor returns the Noun of the first router with objects that a StackSet asks for, if any.
func (l List) successor(set *v1.StackSet) string {
	for _, r := range l {
		if traits := r.Traits(); !traits.StatusOnly && asks(set, r) {
			return traits.Noun
		}
	}
	return ""
}

// Routers returns all routers, whether or not the container uses them.
func (t *Table) Routers() List { return t.routers }

// Weights returns the actual weights.
func (t *Table) Weights() traffic.Weights { return WeightsOf(t.Shares) }

// Reported returns the weights in status.traffic, which the caller must not change.
func (t *Table) Reported() traffic.Weights { return t.reported }

// Serves reports whether any Stack has weight.
func (t *Table) Serves() bool {
	return slices.ContainsFunc(t.Shares, func(share Share) bool { return share.Weight > 0 })
}

// Grows reports whether a weight would make one of a Stack's routes grow, so that it has to pass the gate.
func (t *Table) Grows(stack int, weight traffic.Weight) bool { return weight > t.Shares[stack].Ungated }

// Differs reports whether some weights are other than those that the routes carry for certain.
func (t *Table) Differs(weights traffic.Weights) bool {
	for i, weight := range weights {
		if weight != t.Shares[i].Weight || t.Shares[i].Uncertain {
			return true
		}
	}
	return false
}

// Unconfirmed says why some proxy may not be doing what its route says. It is empty if all are.
func (t *Table) Unconfirmed() string {
	for i := range t.members {
		if why := t.members[i].state.Unconfirmed; why != "" {
			return why
		}
	}
	return ""
}

// InTransit reports whether routes overlap, disagree or are unconfirmed, so that the true split is not known.
func (t *Table) InTransit() bool {
	return t.Unconfirmed() != "" || slices.ContainsFunc(t.Shares, func(share Share) bool { return share.Uncertain })
}

// Reportable returns the weights for a status. A switch shows there only once all its writes are made.
func (t *Table) Reportable() traffic.Weights {
	if t.InTransit() && t.reported.Sum() == traffic.Total {
		return slices.Clone(t.reported)
	}
	return t.Weights()
}

// PodShares returns the true split in the form of status.shares, if it follows from pod counts.
func (t *Table) PodShares() []v1.PodShare {
	at := slices.IndexFunc(t.members, func(m member) bool { return m.asked && m.state.Pods != nil })
	if at < 0 {
		return nil
	}
	pods := t.members[at].state.Pods
	var shares []v1.PodShare
	for i, share := range traffic.Normalise(pods, traffic.Finest) {
		if pods[i] > 0 {
			shares = append(shares, v1.PodShare{StackName: t.Stacks[i].Name, Pods: pods[i], Share: share.AsPercent()})
		}
	}
	return shares
}

// Routable reports whether a Stack can be given weight: some router reaches it, and none refuses it.
func (t *Table) Routable(stack int) bool {
	reached := false
	for i := range t.members {
		switch t.members[i].Reach(stack) {
		case Refuses:
			return false
		case Reaches:
			reached = true
		case NoRoute:
		}
	}
	return reached
}

// ByStatus reports whether no object routes to a Stack, so that its weight stands in status.traffic alone.
func (t *Table) ByStatus(stack int) bool {
	for i := range t.members {
		if m := &t.members[i]; !m.traits.StatusOnly && m.Reach(stack) == Reaches {
			return false
		}
	}
	return true
}

// Pending names a route that a Stack lacks before it can gain traffic, if any.
func (t *Table) Pending(stack int) string {
	return t.firstAnswer(func(routes Routes) string { return routes.Pending(stack) })
}

// Stranded reports whether a Stack has weight, and has lost a route for it that cannot be made again.
func (t *Table) Stranded(stack int, refused []model.Key) bool {
	return t.Shares[stack].Weight > 0 &&
		slices.ContainsFunc(t.members, func(m member) bool { return m.Stranded(stack, refused) })
}

// Frozen names the fields of the StackSet's routing that have no effect on a Stack, as it has its own.
func (t *Table) Frozen(stack int) []string {
	var fields []string
	for i := range t.members {
		if m := &t.members[i]; !m.leaving {
			fields = append(fields, m.Frozen(stack)...)
		}
	}
	return fields
}

// OwnHost returns a host name that reaches a Stack whatever its weight, if it has one.
func (t *Table) OwnHost(s *model.Stack) string {
	return t.firstAnswer(func(routes Routes) string { return routes.OwnHost(s) })
}

// CheckWeights says why the routes cannot hold some weights. It is empty if they can.
func (t *Table) CheckWeights(weights traffic.Weights) string {
	return t.firstAnswer(func(routes Routes) string { return routes.CheckWeights(weights) })
}

// RouteIDs returns a regular expression for the ids under which a router's own metrics show a Stack, if any.
func (t *Table) RouteIDs(s *model.Stack) string {
	return t.firstAnswer(func(routes Routes) string { return routes.RouteIDs(s) })
}

// firstAnswer asks the routers that are to stay, and returns the first answer that is not empty.
func (t *Table) firstAnswer(ask func(Routes) string) string {
	for i := range t.members {
		if t.members[i].lags() {
			continue
		}
		if answer := ask(t.members[i].Routes); answer != "" {
			return answer
		}
	}
	return ""
}

// RequestMetric describes a router's count of a Stack's requests, if an autoscaler's metric type is a router's.
func (t *Table) RequestMetric(stack int, metric v1.MetricType) (Metric, bool) {
	for i := range t.members {
		if described, known := t.members[i].RequestMetric(stack, metric); known {
			return described, true
		}
	}
	return Metric{}, false
}

// Converting reports whether a router is replacing its objects, which an autoscaler's metrics may describe, by others.
func (t *Table) Converting() bool {
	return slices.ContainsFunc(t.members, func(m member) bool { return m.state.Converting })
}

// CarriesWeights reports whether an object, which need not exist, is one that would carry weights.
func (t *Table) CarriesWeights(key model.Key) bool {
	return slices.ContainsFunc(t.routers, func(r Router) bool { return r.CarriesWeights(t.Container, key) })
}

// Unreadable says why the routes may be other than they seem, so that no traffic may move. It is empty if they are not.
func (t *Table) Unreadable() string {
	for _, key := range t.Unsettled {
		if t.CarriesWeights(key) {
			return "a write to " + string(key.Kind) + " " + key.Name + " got no answer, and may yet be made"
		}
	}
	for _, r := range slices.Backward(t.routers) {
		if why := r.Hidden(t.Container); why != "" {
			return why
		}
	}
	return ""
}

// CheckMatchAndMirror says why the routes cannot match and mirror as asked, if so.
func (t *Table) CheckMatchAndMirror(asked MatchAndMirror) error {
	if asked.Empty() {
		return nil
	}
	if asked.Sticky.On() {
		if err := t.CheckMatchAndMirror(asked.WithoutSticky()); err != nil {
			return err
		}
	}
	err := t.checkMatchAndMirror(asked)
	if errors.Is(err, ErrNoRoute) {
		fields := t.routers.fields(func(traits Traits) bool { return !traits.StatusOnly && !traits.Portless })
		return fmt.Errorf("%s need %s: add one, or remove them", asked.Subject(), fields)
	}
	return err
}

func (t *Table) checkMatchAndMirror(asked MatchAndMirror) error {
	refuses := func(m member) bool { return m.asked && m.Reach(asked.Candidate) == Refuses }
	// A router that refuses the candidate has a better explanation than the lack of a route.
	if t.ByStatus(asked.Candidate) && !slices.ContainsFunc(t.members, refuses) {
		return ErrNoRoute
	}
	for _, m := range slices.Backward(t.members) {
		if m.leaving {
			continue
		}
		if err := m.CheckMatchAndMirror(asked); err != nil {
			return err
		}
	}
	return nil
}

// HasMatchAndMirror reports whether the live routes match and mirror just what is asked.
func (t *Table) HasMatchAndMirror(asked MatchAndMirror) bool {
	return !slices.ContainsFunc(t.members, func(m member) bool { return !m.HasMatchAndMirror(asked) })
}
