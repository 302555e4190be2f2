package restore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Verdict is what has to happen before a StackSet's Stacks may be planned. The zero value is nothing.
type Verdict struct {
	// Changes has the write of the new status, or the finding that says what is waited for.
	Changes change.Set
	Waits   bool
}

// Unsettled reports whether a StackSet's status says nothing of the objects that it has now.
func Unsettled(c *model.Container) bool {
	status := &c.StackSet.Status
	if c.Standalone() || !builtin.Routers().Routes(c.StackSet) {
		return false
	}
	if status.Release != nil {
		return isStale(c) || tookAnotherForFirst(c)
	}
	if len(status.Traffic) == 0 && status.ObservedStackVersion == "" {
		return true
	}
	r := readRecord(c.StackSet)
	return r != nil && r.UID != c.StackSet.UID && router.Reported(c).Sum() == 0
}

// isStale reports whether the status of the release was restored, so that its UIDs are those of other objects.
func isStale(c *model.Container) bool {
	set := c.StackSet
	for i := range c.Stacks {
		if history.Of(set.Status.Release, &c.Stacks[i]) != nil {
			return false
		}
	}
	if r := readRecord(set); r != nil && r.UID != set.UID {
		return slices.ContainsFunc(set.Status.Release.History, func(past v1.ReleaseRecord) bool { return past.UID != "" })
	}
	return slices.ContainsFunc(set.Status.Release.History, func(past v1.ReleaseRecord) bool {
		return past.UID != "" && past.FinishedAt.Before(&set.CreationTimestamp)
	})
}

// tookAnotherForFirst reports whether a StackSet without a record has arrived first and begun as a new
// one, and has since adopted a Stack that serves. Its first Stack must not take that traffic for being ready.
func tookAnotherForFirst(c *model.Container) bool {
	status := c.StackSet.Status.Release
	if stable := history.ByName(status, status.Stable); stable == nil || !stable.NeverReady || status.Overridden {
		return false
	}
	if slices.ContainsFunc(routedBy(c, c.Owned), func(stack string) bool { return awaited(c, stack) }) {
		return true
	}
	unknown := func(s model.Stack) bool { return s.IsVersion() && history.Of(status, s) == nil }
	if !slices.ContainsFunc(c.Stacks, unknown) {
		return false
	}
	o, _ := observed.Read(c)
	for i, weight := range o.Routes.Weights() {
		if weight > 0 && unknown(c.Stacks[i]) {
			return true
		}
	}
	return false
}

// Plan waits for a restore, and then plans the status that the StackSet goes on from.
func Plan(scope *change.Scope) Verdict {
	c := scope.Container
	unsettled := Unsettled(c)
	if !unsettled && len(c.Strays) == 0 {
		return Verdict{}
	}
	b := scope.Builder()
	if !unsettled {
		// A StackSet that serves is never held, or a stray could keep it from aborting.
		idle := !c.Standalone() && router.Reported(c).Sum() == 0
		waits := idle && awaitStacks(b, routedBy(c, c.Strays))
		return Verdict{Changes: b.Set, Waits: waits}
	}
	if len(c.Owned) == 0 && len(c.Strays) == 0 && c.StackSet.Status.Release == nil && readRecord(c.StackSet) == nil {
		return Verdict{}
	}
	o, _ := observed.Read(c)
	past := recall(o)
	if awaitStacks(b, slices.Concat(past.needed, routedBy(c, c.Owned), routedBy(c, c.Strays))) {
		return Verdict{Changes: b.Set, Waits: true}
	}
	if !past.certain && !hasServed(o) {
		return Verdict{}
	}
	waits := awaitObjects(b, o, past) || storeStatus(b, o, past).Blocked
	return Verdict{Changes: b.Set, Waits: waits}
}

// past is what is left of a StackSet's status.
type past struct {
	// release is nil if nothing is known of it. The UIDs in it mean nothing.
	release *v1.ReleaseStatus
	// weights is what to assume where the routes say nothing.
	weights map[string]v1.Weight
	// needed holds the Stacks that the record names as stable and as the candidate.
	needed []string
	// certain means that the StackSet is known not to be new.
	certain bool
}

// recall takes the best source that there is: a restored status, the record, the Stacks' statuses, or the spec.
func recall(o *observed.State) *past {
	set, p := o.StackSet, &past{weights: map[string]v1.Weight{}}
	r := readRecord(set)
	if r != nil {
		p.release, p.needed, p.certain = r.asStatus(), []string{r.Stable, r.Candidate}, true
		maps.Copy(p.weights, r.Weights)
	}
	switch {
	case set.Status.Release != nil && isStale(o.Container):
		p.release, p.certain = set.Status.Release, true
		clear(p.weights)
		for _, entry := range set.Status.Traffic {
			p.weights[entry.StackName] = entry.Weight
		}
	case r == nil && set.Status.Release == nil:
		p.recallFromStacks(o)
	}
	p.assumeWeights(o.Container)
	if len(p.weights) == 0 && model.RunsWorkers(set) {
		p.recallFromSizes(o)
	}
	return p
}

// recallFromStacks serves a StackSet that was deleted with --cascade=orphan and applied again.
func (p *past) recallFromStacks(o *observed.State) {
	status := &v1.ReleaseStatus{TrafficHash: release.TrafficHash(o.StackSet)}
	for i := range o.Stacks {
		s := o.Stacks[i].Stack
		if s.Status.ActualTrafficWeight > 0 {
			p.weights[s.Name], p.certain = s.Status.ActualTrafficWeight, true
		}
		if result := s.Status.Release; result != nil && s.IsVersion() {
			wasStable := result.Outcome == v1.OutcomeStable || result.Outcome == v1.OutcomeReplaced
			record := v1.ReleaseRecord{Stack: s.Name, ReleaseResult: *result, WasStable: wasStable}
			status.History = append(status.History, record)
		}
	}
	slices.SortStableFunc(status.History, func(a, b v1.ReleaseRecord) int { return cmp.Compare(a.Attempt, b.Attempt) })
	for _, past := range status.History {
		status.Attempt = past.Attempt
		switch past.Outcome {
		case v1.OutcomeStable:
			status.Stable, p.release = past.Stack, status
		case v1.OutcomeProgressing:
			status.Candidate = past.Stack
		default:
		}
	}
}

// recallFromSizes is the last resort for workers, which have no routes: their weights are their shares of the pods.
func (p *past) recallFromSizes(o *observed.State) {
	sizes := make([]int32, len(o.Stacks))
	for i := range o.Stacks {
		if s := &o.Stacks[i]; s.IsVersion() {
			sizes[i] = s.Live.Size
		}
	}
	for i, weight := range traffic.Normalise(sizes, traffic.Finest) {
		if weight > 0 {
			p.weights[o.Stacks[i].Name] = weight.AsPercent()
		}
	}
}

// assumeWeights falls back on spec.traffic if that is followed, and else gives all to the stable Stack.
func (p *past) assumeWeights(c *model.Container) {
	set := c.StackSet
	switch {
	case len(p.weights) > 0:
	case set.Spec.Release == nil || p.release != nil && p.release.Overridden:
		for _, entry := range set.Spec.Traffic {
			p.weights[c.StackMeant(entry.StackName)] = entry.Weight
		}
	case p.release != nil:
		p.weights[p.release.Stable] = 100
	}
}

// expected returns the Stacks that were there, or that the spec would have made.
func (p *past) expected(c *model.Container) []string {
	stacks := slices.Sorted(maps.Keys(p.weights))
	if p.release != nil {
		stacks = append(stacks, p.release.Stable, p.release.Candidate)
		if history.ByName(p.release, c.CurrentStack) != nil {
			stacks = append(stacks, c.CurrentStack)
		}
	}
	return stacks
}

// hasServed tells a StackSet of which nothing is remembered from a new one that has yet to get its first status.
func hasServed(o *observed.State) bool {
	if o.StackSet.Spec.Release != nil {
		// A release stores its status before it routes, and before it has a second Stack.
		return o.Routes.Serves() || len(o.Stacks) > 1
	}
	another := func(entry v1.DesiredTraffic) bool { return o.StackMeant(entry.StackName) != o.CurrentStack }
	return o.Routes.Serves() && !o.Routes.Whole() && slices.ContainsFunc(o.StackSet.Spec.Traffic, another)
}

// storeStatus plans the status. Its weights are those of the live routes, with any hole filled from the past.
func storeStatus(b *change.Builder, o *observed.State, past *past) change.Task {
	set := o.StackSet
	want := *set
	want.Status.Traffic, want.Status.Release = o.Routes.StatusEntries(past.weightsIn(o)), nil
	o, _ = observed.Read(assemble.With(o.Container, model.Objects{new(want)}, nil))
	want.Status.Traffic = o.Routes.StatusEntries(o.Routes.Weights())
	var events []change.Event
	if set.Spec.Release != nil {
		want.Status.Release, events = release.Restore(b.Scope, o, past.release)
	}
	// A failed version is not made again. Any other that is missing may be.
	want.Status.ObservedStackVersion = ""
	if exists(o.Container, o.CurrentStack) || history.Failed(history.ByName(want.Status.Release, o.CurrentStack)) {
		want.Status.ObservedStackVersion = o.CurrentVersion()
	}
	if change.Equal(&want.Status, &set.Status) {
		return change.Task{}
	}
	for i := range events {
		events[i].Subject = set
	}
	return b.Add(change.StatusWrite(set, &want, events...), change.Task{})
}

func (p *past) weightsIn(o *observed.State) traffic.Weights {
	amounts := make([]v1.Weight, len(o.Stacks))
	for i := range o.Stacks {
		amounts[i] = min(max(p.weights[o.Stacks[i].Name], 0), 100)
	}
	return traffic.Normalise(amounts, traffic.Finest)
}
