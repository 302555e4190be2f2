package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/router/skipper"
)

func TestRoutingMode(t *testing.T) {
	const segments, central, both = "segments", "central", "both"
	for name, test := range map[string]struct {
		// live is the mode that the StackSet is found in, with no annotation. It is empty for a new one.
		live, annotation     string
		enable, byAnnotation bool
		want, wantAnnotation string
	}{
		"true beats the flag for central": {annotation: "true", byAnnotation: true, want: segments, wantAnnotation: "true"},
		"true beats what is live":         {live: central, annotation: "true", want: segments, wantAnnotation: "true"},
		"central beats the flag for segments": {
			annotation:     "central",
			enable:         true,
			want:           central,
			wantAnnotation: "central",
		},
		"central beats what is live": {
			live:           segments,
			annotation:     "central",
			want:           central,
			wantAnnotation: "central",
		},
		"the flag annotates a new StackSet":      {enable: true, want: segments, wantAnnotation: "true"},
		"the flag converts what is live":         {live: central, enable: true, want: segments, wantAnnotation: "true"},
		"the flag overwrites any other value":    {annotation: "false", enable: true, want: segments, wantAnnotation: "true"},
		"both flags leave central alone":         {live: central, enable: true, byAnnotation: true, want: central},
		"central stays with no flags":            {live: central, want: central},
		"segments stay under the central flag":   {live: segments, byAnnotation: true, want: segments},
		"segments win where both are live":       {live: both, byAnnotation: true, want: segments},
		"only the exact value true counts":       {live: central, annotation: "True", want: central, wantAnnotation: "True"},
		"a new StackSet gets segments":           {want: segments},
		"a new StackSet under the central flag":  {byAnnotation: true, want: central},
		"a new StackSet under both of the flags": {enable: true, byAnnotation: true, want: central},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			switch test.live {
			case "":
				f.Put(sim.NewApp())
			case segments:
				f.create()
			case central:
				f.create(inCentralMode)
			case both:
				f.create(inCentralMode)
				f.change(inSegmentMode)
			}
			f.Change(unannotated(keyMode))
			if test.annotation != "" {
				f.Change(sim.Annotated(keyMode, test.annotation))
			}
			f.Options.Flags.Turn(skipper.FlagConvertToSegments, test.enable)
			f.Options.Flags.Turn(skipper.FlagSegmentsByAnnotation, test.byAnnotation)
			f.Restart()
			writes := f.sentDuring(func() { f.wait(time.Minute) })

			f.wantExists(skipper.KindIngress, "app", test.want == central)
			f.wantExists(skipper.KindIngress, "app-v1-traffic-segment", test.want == segments)
			wantEqual(t, "the annotation", f.set().Annotations[keyMode], test.wantAnnotation)
			f.wantWeights(sim.Split{"v1": 100})
			if test.live == test.want {
				wantEqual(t, "writes", writes, nil)
			}
		})
	}
}
