package budget

import (
	"fmt"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/testing/seeded"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestMain(m *testing.M) { seeded.Run(m, 2000) }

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

func TestPodsToKeep(t *testing.T) {
	ofFour := func(whole, leftover int32) workload.Pods {
		return workload.Pods{Size: 4, PerUnit: 3, WholeUnits: whole, OfWholeUnits: 3 * whole, Leftover: leftover}
	}
	for _, test := range []struct {
		settings string
		pods     workload.Pods
		want     int32
	}{
		{`maxUnavailable: 1`, ofFour(4, 0), 11},
		{`maxUnavailable: 1`, ofFour(3, 2), 11},
		{`maxUnavailable: 1`, ofFour(3, 0), 11},
		{`maxUnavailable: 1`, ofFour(0, 0), 11},
		{`maxUnavailable: 1`, ofFour(3, 3), 12},
		{`maxUnavailable: 1`, ofFour(5, 0), 13},
		{`maxUnavailable: 30%`, ofFour(4, 0), 10},
		{`maxUnavailable: 2`, ofFour(3, 2), 10},
		{`maxUnavailable: 2`, ofFour(3, 0), 8},
		{`maxUnavailable: 0`, ofFour(4, 0), 12},
		{`maxUnavailable: 4`, ofFour(4, 0), 0},
		{`minAvailable: 3`, ofFour(4, 0), 11},
		{`minAvailable: 30%`, ofFour(4, 0), 10},
		{`minAvailable: 2147483647`, ofFour(4, 0), 12},
		{`minAvailable: 0`, ofFour(4, 0), 0},
	} {
		if got := podsToKeep(settingsOf(t, test.settings), test.pods); got != test.want {
			t.Errorf("%s of %+v: got %d, want %d", test.settings, test.pods, got, test.want)
		}
	}
}

func TestJustAsManyPodsMayGoAsUnitsAreSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, least, most int32) int32 { return rapid.Int32Range(least, most).Draw(t, name) }
		keep := draw("keep", 1, 8)
		pods := workload.Pods{
			Size: draw("size", 0, 8), PerUnit: draw("per unit", 1, 5),
			WholeUnits: draw("whole", 0, 9), Leftover: draw("leftover", 0, 5),
		}
		for range pods.WholeUnits {
			pods.OfWholeUnits += draw("members", 1, 5) // An update may change the size.
		}
		least := podsToKeep(&v1.DisruptionBudget{MinAvailable: new(intstr.FromInt32(keep))}, pods)
		if allowed, spare := pods.OfWholeUnits+pods.Leftover-least, pods.WholeUnits-keep; max(allowed, 0) != max(spare, 0) {
			t.Fatalf("%+v allows %d evictions, and has %d spare units", pods, allowed, spare)
		}
	})
}

func TestTheBoundFallsOnlyOnceKubernetesHasSeenWhy(t *testing.T) {
	pods := workload.Pods{Size: 4, PerUnit: 3, WholeUnits: 3, OfWholeUnits: 9}
	for counted, want := range map[int32]int32{11: 10, 9: 8} {
		live := &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{CurrentHealthy: counted}}
		live.Spec.MinAvailable = new(intstr.FromInt32(10))
		var spec policyv1.PodDisruptionBudgetSpec
		if countUnits(&spec, settingsOf(t, `maxUnavailable: 2`), pods, live); spec.MinAvailable.IntVal != want {
			t.Errorf("with %d pods counted: got %s, want %d", counted, spec.MinAvailable, want)
		}
	}
}
