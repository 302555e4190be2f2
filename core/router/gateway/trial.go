package gateway

import (
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// trial is what a route says of its match, mirror and pins in an annotation. The zero value is none of them.
type trial struct {
	// candidate is the candidate's Service, which may be gone before the rules are.
	candidate string
	// match is a hash of the match and the mirror. pins is apart from it, as pins outlast a step.
	match, pins string
}

func (t trial) String() string {
	if t == (trial{}) {
		return ""
	}
	return strings.TrimSpace(t.candidate + " " + t.match + " " + t.pins)
}

func (r *route) liveTrial() (t trial) {
	t.candidate, t.match, _ = strings.Cut(r.live.Annotations[v1.AnnotationTrial], " ")
	t.match, t.pins, _ = strings.Cut(t.match, " ")
	return t
}

func (r *route) identify(asked router.MatchAndMirror) trial {
	if asked.Empty() {
		return trial{}
	}
	// The names of the fields are part of the stored hashes.
	type match struct {
		Candidate string
		Match     []v1.Match
		Mirror    traffic.Weight
	}
	type pins struct {
		Stable, Candidate string
		Sticky            router.Sticky
	}
	s := &r.in.Stacks[asked.Candidate]
	t := trial{candidate: s.ServiceName, match: model.Hash(match{string(s.UID), asked.Match, asked.Mirror})}
	if asked.Sticky.On() {
		t.pins = model.Hash(pins{string(r.in.Stacks[asked.Stable].UID), string(s.UID), asked.Sticky})
	}
	return t
}

// holds reports whether the live route says that it matches, mirrors and pins as asked.
func (r *route) holds(asked router.MatchAndMirror) bool {
	return r.live != nil && r.liveTrial() == r.identify(asked)
}

// heldOf returns the part of what is asked that the live route has already, and that needs no gate.
func (r *route) heldOf(asked router.MatchAndMirror) router.MatchAndMirror {
	if r.live == nil || asked.Empty() {
		return router.MatchAndMirror{}
	}
	live, wanted := r.liveTrial(), r.identify(asked)
	if live.candidate != wanted.candidate || live.match != wanted.match {
		asked.Match, asked.Mirror = nil, 0
	}
	if live.pins != wanted.pins {
		asked.Sticky = router.Sticky{}
	}
	return asked
}

// needsNothingFor reports whether the route holds what is asked, or has no part in it.
func (r *route) needsNothingFor(asked router.MatchAndMirror) bool {
	if asked.Empty() {
		return r.live == nil || r.holds(asked)
	}
	return !r.wanted() || r.holds(asked)
}

// canAdd reports whether what is asked can be added now. PlanWeights must first have taken away all else. A mirror
// and pins wait until every gateway has been heard, as only that shows whether it can do them.
// One that never answers has had its say once its delay is over.
func (r *route) canAdd(asked router.MatchAndMirror) bool {
	anyGatewayCan := asked.Mirror == 0 && !asked.Sticky.On()
	return r.renderable() && r.holds(r.heldOf(asked)) && (anyGatewayCan || !r.answers.unheard || r.answers.recorded)
}

func (r *route) HasMatchAndMirror(asked router.MatchAndMirror) bool {
	if r.needsNothingFor(asked) {
		return true
	}
	if !r.canAdd(asked) {
		return false
	}
	// A webhook may drop the annotation from a route that has the rules.
	desired, spec := r.render(router.WeightsOf(r.split.Shares), asked, change.Task{})
	return r.inSync(r.in.Container, r.stored, desired, spec)
}

func (r *route) PlanMatchAndMirror(b *change.Builder, asked router.MatchAndMirror, gate change.Task) change.Task {
	if r.needsNothingFor(asked) {
		return change.Task{}
	}
	if gate.Blocked || !r.canAdd(asked) {
		return change.Blocked()
	}
	desired, spec := r.render(router.WeightsOf(r.split.Shares), asked, gate)
	return r.sync(b, r.stored, desired, spec)
}
