package budget

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func settingsOf(t *testing.T, text string) *v1.DisruptionBudget {
	t.Helper()
	settings := &v1.DisruptionBudget{}
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), settings); err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestCheck(t *testing.T) {
	for text, want := range map[string]string{
		`minAvailable: 0`:                    "<nil>",
		`maxUnavailable: 100%`:               "<nil>",
		``:                                   "disruptionBudget needs one of",
		`minAvailable: 1, maxUnavailable: 1`: "disruptionBudget needs one of",
		`minAvailable: -1`:                   "disruptionBudget.minAvailable is no count",
		`minAvailable: "1"`:                  "disruptionBudget.minAvailable is no count",
		`maxUnavailable: 101%`:               "disruptionBudget.maxUnavailable is no count",
		`maxUnavailable: +1%`:                "disruptionBudget.maxUnavailable is no count",
		`maxUnavailable: 2.5%`:               "disruptionBudget.maxUnavailable is no count",

		`minAvailable: 1, unhealthyPodEvictionPolicy: Never`: "disruptionBudget.unhealthyPodEvictionPolicy is",
	} {
		if got := fmt.Sprint(Check(settingsOf(t, text))); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNoMorePodsMayGoThanUnits(t *testing.T) {
	fourOfThree, withSurge := workload.Pods{Size: 4, Units: 4, Count: 12}, workload.Pods{Size: 4, Units: 5, Count: 15}
	for _, test := range []struct {
		settings string
		pods     workload.Pods
		want     int32
	}{
		{`maxUnavailable: 1`, fourOfThree, 11},
		{`maxUnavailable: 30%`, fourOfThree, 10},
		{`maxUnavailable: 0`, fourOfThree, 12},
		{`maxUnavailable: 4`, fourOfThree, 0},
		{`minAvailable: 3`, fourOfThree, 11},
		{`minAvailable: 30%`, fourOfThree, 10},
		{`minAvailable: 2147483647`, fourOfThree, 12},
		{`minAvailable: 0`, fourOfThree, 0},
		{`maxUnavailable: 1`, withSurge, 13},
	} {
		if got := podsToKeep(settingsOf(t, test.settings), test.pods); got != test.want {
			t.Errorf("%s of %+v: got %d, want %d", test.settings, test.pods, got, test.want)
		}
	}
}
