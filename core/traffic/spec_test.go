package traffic

import (
	"fmt"
	"math"
	"slices"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReadSpec(t *testing.T) {
	type entries = []v1.DesiredTraffic
	entry := func(name string, weight v1.Weight) v1.DesiredTraffic {
		return v1.DesiredTraffic{StackName: name, Weight: weight}
	}
	find := func(name string) int { return slices.Index([]string{"a", "b"}, name) }
	for name, test := range map[string]struct {
		entries entries
		want    string
	}{
		"nothing":                    {nil, "{[0 0] []} <nil>"},
		"amounts are relative":       {entries{entry("b", 1), entry("a", 3)}, "{[3 1] []} <nil>"},
		"the last entry counts":      {entries{entry("a", 3), entry("a", 0)}, "{[0 0] []} <nil>"},
		"an unknown name":            {entries{entry("x", 1), entry("a", 1), entry("x", 2)}, "{[1 0] [x]} <nil>"},
		"an unknown name, at last 0": {entries{entry("x", 1), entry("x", 0)}, "{[0 0] []} <nil>"},
		"a negative weight": {
			entries{entry("a", 1), entry("b", -1)}, "{[] []} spec.traffic[1].weight is -1: use 0 or more",
		},
		"not a number": {
			entries{entry("a", v1.Weight(math.NaN()))}, "{[] []} spec.traffic[0].weight is NaN: use 0 or more",
		},
	} {
		spec, err := ReadSpec(test.entries, 2, find)
		if got := fmt.Sprintf("%v %v", spec, err); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
