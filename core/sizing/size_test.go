package sizing_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/sizing"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type (
	needs = sizing.Needs
	size  = sizing.Size
)

// stackOf returns a Stack whose spec asks for some replicas, and whose workload has a live size.
func stackOf(replicas, live int32, autoscaler *v1.Autoscaler) *observed.Stack {
	s := &observed.Stack{Stack: &model.Stack{Stack: &v1.Stack{}}}
	s.Spec.Replicas = &replicas
	s.Spec.Autoscaler = autoscaler
	s.Live.Size = live
	return s
}

func threeToTen() *v1.Autoscaler { return &v1.Autoscaler{MinReplicas: new(int32(3)), MaxReplicas: 10} }

func asked(mode desired.Mode, replicas int32) desired.Size {
	return desired.Size{Mode: mode, Replicas: replicas}
}

func autoscaled(replicas, least, most int32) size {
	return size{Replicas: replicas, Autoscaled: true, Min: least, Max: most, Imposed: true}
}

func TestPrecedence(t *testing.T) {
	s, hold := stackOf(4, 6, nil), asked(desired.Hold, 2)
	fixtures.Expect(t, "the spec", sizing.Of(s, needs{}), size{Replicas: 4})
	fixtures.Expect(t, "a floor", sizing.Of(s, needs{Floor: 8}), size{Replicas: 8, Floor: 8})
	fixtures.Expect(t, "a desired size", sizing.Of(s, needs{Floor: 8, Desired: hold}), size{Replicas: 2, Imposed: true})
	fixtures.Expect(t, "scaling down", sizing.Of(s, needs{Floor: 8, Desired: hold, ScaledDown: true}), size{})
	s.Live.Podless = true
	fixtures.Expect(t, "forwarding", sizing.Of(s, needs{Floor: 8, Desired: hold, InUse: true}), size{})
}

func TestSizeFromSpec(t *testing.T) {
	for name, c := range map[string]struct {
		stack *observed.Stack
		needs needs
		want  size
	}{
		"a floor below the spec": {stackOf(4, 4, nil), needs{Floor: 2}, size{Replicas: 4, Floor: 2}},
		"zero":                   {stackOf(0, 4, nil), needs{}, size{}},
		"zero while in use":      {stackOf(0, 4, nil), needs{InUse: true}, size{Replicas: 4, KeptUp: true}},
		"zero already":           {stackOf(0, 0, nil), needs{InUse: true}, size{}},
		"the autoscaler's choice": {
			stackOf(4, 7, threeToTen()), needs{}, size{Replicas: 7, Autoscaled: true, Min: 3, Max: 10},
		},
		"woken for the autoscaler": {
			stackOf(4, 0, threeToTen()), needs{}, size{Replicas: 4, Autoscaled: true, Min: 3, Max: 10},
		},
		"started at the minimum": {
			stackOf(1, 0, threeToTen()), needs{}, size{Replicas: 3, Autoscaled: true, Min: 3, Max: 10},
		},
		"started at the minimum above a floor": {
			stackOf(1, 0, threeToTen()), needs{Floor: 2}, size{Replicas: 3, Floor: 2, Autoscaled: true, Min: 3, Max: 10},
		},
		"a floor raises the minimum": {
			stackOf(4, 5, threeToTen()), needs{Floor: 8}, size{Replicas: 5, Floor: 8, Autoscaled: true, Min: 8, Max: 10},
		},
		"a floor does not lower it": {
			stackOf(4, 5, threeToTen()), needs{Floor: 2}, size{Replicas: 5, Floor: 2, Autoscaled: true, Min: 3, Max: 10},
		},
		"a floor stops at the maximum": {
			stackOf(4, 0, threeToTen()), needs{Floor: 11},
			size{Replicas: 10, Floor: 10, Autoscaled: true, Min: 10, Max: 10, Capped: true},
		},
	} {
		fixtures.Expect(t, name, sizing.Of(c.stack, c.needs), c.want)
	}
}

// The Stack's spec asks for 4 replicas, and it has 6.
func TestEachMode(t *testing.T) {
	capped := autoscaled(10, 10, 10)
	capped.Capped = true
	noShrink := desired.Size{Mode: desired.Hold, Replicas: 2, NoShrink: true}
	for name, c := range map[string]struct {
		desired        desired.Size
		without        int32
		withAutoscaler size
	}{
		"at least a few":         {asked(desired.AtLeast, 2), 4, autoscaled(6, 3, 10)},
		"at least many":          {asked(desired.AtLeast, 8), 8, autoscaled(8, 8, 10)},
		"a few instead":          {asked(desired.Instead, 2), 2, autoscaled(6, 2, 10)},
		"many instead":           {asked(desired.Instead, 8), 8, autoscaled(8, 8, 10)},
		"too many instead":       {asked(desired.Instead, 12), 12, capped},
		"held at a few":          {asked(desired.Hold, 2), 2, autoscaled(2, 2, 2)},
		"held above the maximum": {asked(desired.Hold, 12), 12, autoscaled(12, 12, 12)},
		"held at zero":           {asked(desired.Hold, 0), 0, size{Imposed: true}},
		"held without shrinking": {noShrink, 6, autoscaled(6, 6, 6)},
		"retired":                {asked(desired.Retire, 0), 6, size{Replicas: 6, Imposed: true}},
	} {
		n := needs{Desired: c.desired}
		fixtures.Expect(t, name, sizing.Of(stackOf(4, 6, nil), n), size{Replicas: c.without, Imposed: true})
		fixtures.Expect(t, name+", with an autoscaler", sizing.Of(stackOf(4, 6, threeToTen()), n), c.withAutoscaler)
	}
}

func TestAStackInUseIsNeverSizedToZero(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := func(label string, least int32) int32 { return rapid.Int32Range(least, 12).Draw(t, label) }
		var autoscaler *v1.Autoscaler
		if rapid.Bool().Draw(t, "autoscaled") {
			least := count("minimum", 1)
			autoscaler = &v1.Autoscaler{MinReplicas: &least, MaxReplicas: count("maximum", least)}
		}
		mode := desired.Mode(rapid.IntRange(int(desired.FromSpec), int(desired.Retire)).Draw(t, "mode"))
		n := needs{InUse: true, Floor: count("floor", 0), Desired: asked(mode, count("desired", 0))}
		n.Desired.NoShrink = rapid.Bool().Draw(t, "no shrink")

		got := sizing.Of(stackOf(count("replicas", 0), count("live", 1), autoscaler), n)
		if got.Replicas < 1 || got.Autoscaled && (got.Min < 1 || got.Min > got.Max) {
			t.Fatalf("the size is %+v", got)
		}
	})
}
