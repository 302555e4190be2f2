package skipper_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/traffic"
)

var readableSegments = map[string]traffic.Segment{
	"TrafficSegment(0.00, 0.30)":                         {Hi: 3000},
	"TrafficSegment(0.29, 0.57)":                         {Lo: 2900, Hi: 5700},
	"TrafficSegment(0,1)":                                {Hi: 10000},
	"TrafficSegment( 0.9950 , 1.0 )":                     {Lo: 9950, Hi: 10000},
	"TrafficSegment(0.00, 0.00)":                         {},
	"TrafficSegment(0.40, 0.40)":                         {},
	`Method("GET") && TrafficSegment(0.10, 0.20)`:        {Lo: 1000, Hi: 2000},
	"TrafficSegment(0.10, 0.20) && TrafficSegment(0, 1)": {Lo: 1000, Hi: 2000},
}

var unreadableSegments = []string{
	"", "Traffic(0.5)", "TrafficSegment(", "TrafficSegment()", "TrafficSegment(0.5)", "TrafficSegment(0, 1",
	"TrafficSegment(0, 0.5, 1)", "TrafficSegment(0.6, 0.4)", "TrafficSegment(-0.1, 0.5)",
	"TrafficSegment(0, 1.01)", "TrafficSegment(NaN, 1)", "TrafficSegment(0, 1e0)",
	"TrafficSegment(0, 0x1p0)", "TrafficSegment(., 1)", `TrafficSegment("0", "1")`,
}

func TestParseSegment(t *testing.T) {
	for text, want := range readableSegments {
		if got, readable := skipper.ParseSegment(text); !readable || got != want {
			t.Errorf("ParseSegment(%q) = %v, %t, want %v", text, got, readable, want)
		}
	}
	for _, text := range unreadableSegments {
		if got, readable := skipper.ParseSegment(text); readable {
			t.Errorf("ParseSegment(%q) = %v, want a failure", text, got)
		}
	}
}

func TestPredicate(t *testing.T) {
	for _, test := range []struct {
		segment   traffic.Segment
		precision traffic.Precision
		want      string
	}{
		{traffic.Segment{}, 0, "TrafficSegment(0.00, 0.00)"},
		{traffic.Between(700, 10000), 0, "TrafficSegment(0.07, 1.00)"},
		{traffic.Between(700, 10000), 1, "TrafficSegment(0.070, 1.000)"},
		{traffic.Between(0, 1), 2, "TrafficSegment(0.0000, 0.0001)"},
		// A bound that is finer than the precision is never rounded, as that would open a gap.
		{traffic.Between(0, 9950), 0, "TrafficSegment(0.000, 0.995)"},
	} {
		if got := skipper.Predicate(test.segment, test.precision); got != test.want {
			t.Errorf("%v at precision %d is %s, want %s", test.segment, test.precision, got, test.want)
		}
	}
}

// FuzzParseSegment checks that whatever is read lies within [0, 1), and survives being written.
func FuzzParseSegment(f *testing.F) {
	for _, text := range append(slices.Sorted(maps.Keys(readableSegments)), unreadableSegments...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		segment, readable := skipper.ParseSegment(text)
		inBounds := 0 <= segment.Lo && segment.Lo < segment.Hi && segment.Hi <= traffic.Total
		if segment != (traffic.Segment{}) && (!readable || !inBounds) {
			t.Fatalf("ParseSegment(%q) = %v, %t", text, segment, readable)
		}
		for precision := range traffic.Finest + 1 {
			// The user's own predicates follow ours, and must not change what is read.
			written := skipper.Predicate(segment, precision) + " && " + text
			if again, readable := skipper.ParseSegment(written); !readable || again != segment {
				t.Fatalf("%v is written as %q, and read as %v, %t", segment, written, again, readable)
			}
		}
	})
}
