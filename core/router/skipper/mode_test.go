package skipper

import (
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
)

func TestMode(t *testing.T) {
	convert := []model.FlagName{FlagConvertToSegments}
	optIn := []model.FlagName{FlagSegmentsByAnnotation}
	both := []model.FlagName{FlagConvertToSegments, FlagSegmentsByAnnotation}
	for name, c := range map[string]struct {
		annotation        string
		flags             []model.FlagName
		central, segments bool
		want              modeName
		annotates         string
	}{
		"a new StackSet":              {want: modeSegments},
		"central objects are kept":    {central: true, want: modeCentral},
		"a conversion goes on":        {central: true, segments: true, want: modeSegments},
		"annotated for segments":      {annotation: "true", central: true, flags: optIn, want: modeSegments},
		"annotated for central":       {annotation: "central", segments: true, flags: convert, want: modeCentral},
		"an unknown annotation":       {annotation: "false", segments: true, want: modeSegments},
		"all are converted":           {central: true, flags: convert, want: modeSegments, annotates: "true"},
		"new, with opting in":         {flags: optIn, want: modeCentral},
		"segments, with opting in":    {segments: true, flags: optIn, want: modeSegments},
		"opting in beats conversions": {central: true, flags: both, want: modeCentral},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(viaIngress)
			f.setMode(c.annotation)
			for _, flag := range c.flags {
				f.Options.Flags.Turn(flag, true)
			}
			if c.central {
				f.addCentralIngress("{}")
			}
			if c.segments {
				addIngress(f.second, "0, 1")
			}
			wantEqual(t, "the mode", modeOf(f.Container), c.want)
			wantEqual(t, "the annotation to add", Router{}.Annotation(f.Container).Value, c.annotates)
		})
	}
}
