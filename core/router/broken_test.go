package router_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// flaw is one way in which a router breaks the contract.
type flaw string

const (
	alwaysAsked     flaw = "it takes any block for its own"
	noRights        flaw = "it declares no kinds"
	noNames         flaw = "it tells no names"
	seesNoForeign   flaw = "it overlooks foreign objects"
	roundsWeights   flaw = "it rounds weights"
	neverWaits      flaw = "it drops Goal.After"
	followsStatus   flaw = "it follows the status when it has no goal"
	servesByWeight  flaw = "it lets a Stack go with its weight"
	noDrain         flaw = "it does not say when traffic changed"
	skipsGate       flaw = "it drops the gate"
	claimsMatch     flaw = "it claims to have any match"
	noCarriers      flaw = "it names no object that carries weights"
	changesInput    flaw = "it changes the StackSet when asked"
	completeTooSoon flaw = "it is complete from the start"
)

// broken is a real router with one flaw.
type broken struct {
	router.Router
	flaw flaw
}

func (b broken) Port(routing *v1.Routing) (intstr.IntOrString, bool) {
	port, asked := b.Router.Port(routing)
	return port, asked || b.flaw == alwaysAsked
}

func (b broken) Feature() model.Feature {
	if b.flaw == noRights {
		return model.Feature{}
	}
	return b.Router.Feature()
}

func (b broken) StackSetNames(set *v1.StackSet, wanted model.Wanted) {
	if b.flaw != noNames {
		b.Router.StackSetNames(set, wanted)
	}
}

func (b broken) CarriesWeights(c *model.Container, key model.Key) bool {
	return b.flaw != noCarriers && b.Router.CarriesWeights(c, key)
}

func (b broken) Read(in *router.Input, role router.Role) router.Routes {
	if b.flaw == seesNoForeign {
		in.Others = nil
	}
	return brokenRoutes{b.Router.Read(in, role), in, b.flaw}
}

type brokenRoutes struct {
	router.Routes
	in   *router.Input
	flaw flaw
}

func (b brokenRoutes) State() router.State {
	state := b.Routes.State()
	state.Shares = slices.Clone(state.Shares)
	for i := range state.Shares {
		share := &state.Shares[i]
		if b.flaw == servesByWeight {
			share.Serving = share.Weight > 0
		}
		if b.flaw == noDrain {
			share.ChangedAt = time.Time{}
		}
	}
	return state
}

func (b brokenRoutes) Pending(stack int) string {
	if b.flaw == changesInput {
		b.in.StackSet.Status.Stacks++
	}
	return b.Routes.Pending(stack)
}

func (b brokenRoutes) CompleteSince() (time.Time, bool) {
	if b.flaw == completeTooSoon {
		return time.Time{}, true
	}
	return b.Routes.CompleteSince()
}

func (b brokenRoutes) PlanWeights(builder *change.Builder, goal router.Goal) change.Task {
	switch {
	case b.flaw == roundsWeights:
		goal.Weights = traffic.Normalise(goal.Weights, 0)
	case b.flaw == neverWaits:
		goal.After = change.Task{}
	case b.flaw == followsStatus && goal.Weights == nil:
		goal.Weights = router.Reported(b.in.Container)
	}
	return b.Routes.PlanWeights(builder, goal)
}

func (b brokenRoutes) HasMatchAndMirror(asked router.MatchAndMirror) bool {
	return b.flaw == claimsMatch || b.Routes.HasMatchAndMirror(asked)
}

func (b brokenRoutes) PlanMatchAndMirror(
	builder *change.Builder, asked router.MatchAndMirror, gate change.Task,
) change.Task {
	if b.flaw == skipsGate {
		gate = change.Task{}
	}
	return b.Routes.PlanMatchAndMirror(builder, asked, gate)
}

// recorder is a failer that keeps the failure to itself.
type recorder struct{ failure string }

func (*recorder) Helper() {}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func failureOf(check func(*rig), s sample) string {
	var t recorder
	done := make(chan struct{})
	go func() {
		defer close(done)
		check(newRig(&t, s))
	}()
	<-done
	return t.failure
}

func sampleNamed(name string) sample {
	known := samples()
	return known[slices.IndexFunc(known, func(s sample) bool { return s.name == name })]
}

func TestTheSuiteCatchesABrokenRouter(t *testing.T) {
	takesOver := func(r *rig) { handsOver(newRig(r.failer, sampleNamed("segments in Ingresses")), r.sample) }
	for _, c := range []struct {
		flaw  flaw
		check func(*rig)
		words string
	}{
		{alwaysAsked, isAskedByItsBlocks, "asked for by the blocks of"},
		{noRights, declaresItsWrites, "no right to create HTTPRoute"},
		{noNames, tellsItsNames, "does not tell that name"},
		{seesNoForeign, leavesForeignObjects, "although it exists"},
		{roundsWeights, readsWeightsBack, "want [0 0.01 99.99]"},
		{neverWaits, waitsToMove, "while Goal.After is blocked"},
		{followsStatus, staysWithoutWeights, "without weights"},
		{servesByWeight, servesUntilLetGo, "does not count as serving"},
		{noDrain, servesUntilLetGo, "the drain counts from"},
		{skipsGate, matchesAndMirrors, "while the gate is blocked"},
		{claimsMatch, matchesAndMirrors, "HasMatchAndMirror is true"},
		{noCarriers, namesItsCarriers, "said to carry no weights"},
		{changesInput, isPure, "another plan"},
		{completeTooSoon, takesOver, "the first router loses an object"},
	} {
		t.Run(string(c.flaw), func(t *testing.T) {
			s := sampleNamed("gateway")
			s.router = broken{s.router, c.flaw}
			if failure := failureOf(c.check, s); !strings.Contains(failure, c.words) {
				t.Errorf("the suite says %q, want %q in it", failure, c.words)
			}
		})
	}
}
