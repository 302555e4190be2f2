package display

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var switching = view.Summary{
	Name: "shop", Namespace: "web", Version: "v10", Created: metav1.Unix(1000, 0),
	Health: view.Health{State: view.Waiting, Message: "held"},
	Stacks: []view.StackSummary{
		{
			Name: "shop-v10", Version: "v10", DesiredWeight: 30.5, DesiredReplicas: 10, ReadyReplicas: 1,
			Health: view.Health{State: view.Waiting, Message: "few pods"},
		},
		{Name: "shop-v8", Version: "v8", Health: view.Health{State: view.Idle}},
		{
			Name: "shop-v9", Version: "v9", DesiredWeight: 69.5, ActualWeight: 100, DesiredReplicas: 3, ReadyReplicas: 3,
			Health: view.Health{State: view.Ready, Warning: "drifted"},
		},
	},
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Error(diff)
	}
}

func TestTree(t *testing.T) {
	const want = `
shop  Waiting
│  held
├─ shop-v10  ░░░░░░··············  0% → 30.5%    1/10 pods  Waiting
│    few pods
├─ shop-v8   ····················  0%             0/0 pods  Idle
└─ shop-v9   ████████████████████  100% → 69.5%   3/3 pods  Ready
     warning: drifted
`
	equal(t, Tree(switching, false), want)

	coloured := Tree(switching, true)
	if !strings.Contains(coloured, "\x1b[32mReady\x1b[0m") {
		t.Errorf("Ready is not green in %q", coloured)
	}
	equal(t, regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(coloured, ""), want)
}

func TestOnlyNoneAndAllFillABarEvenly(t *testing.T) {
	for weight, want := range map[v1.Weight]int{0: 0, 0.01: 1, 50: 10, 99.99: 19, 100: 20} {
		if got := cells(weight); got != want {
			t.Errorf("%v%% fills %d cells, want %d", weight, got, want)
		}
	}
}

func TestList(t *testing.T) {
	unrouted := view.Summary{
		Name: "worker", Namespace: "batch", Version: "v1", Created: metav1.Unix(0, 0),
		Health: view.Health{State: view.Ready},
	}
	equal(t, List([]view.Summary{unrouted, switching}, true, time.Unix(1030, 0)), `
NAMESPACE   NAME     VERSION   STACKS   TRAFFIC                        STATE     AGE
batch       worker   v1        0        <none>                         Ready     17m
web         shop     v10       3        v10=0%->30.5%,v9=100%->69.5%   Waiting   30s
`)
}

func TestWeights(t *testing.T) {
	a := &view.App{Set: &v1.StackSet{}}
	for _, name := range []string{"my-app-v1", "my-app-v2", "my-app-v3"} {
		a.Stacks = append(
			a.Stacks, view.Stack{Stack: &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}}, Planned: name == "my-app-v3"},
		)
	}
	a.Set.Status.Traffic = []v1.ActualTraffic{{ServiceName: "my-app-v1", Weight: 100}}
	equal(t, Weights(a, a.AskedOrEqual()), `
STACK        DESIRED TRAFFIC    ACTUAL TRAFFIC
my-app-v1    50.0%              100.0%
my-app-v2    50.0%              0.0%
`)
	a.Set.Spec.TrafficPrecision = 2
	equal(t, Weights(a, view.Shares{99.95, 0, 0.05}), `
STACK        DESIRED TRAFFIC    ACTUAL TRAFFIC
my-app-v1    99.95%             100.00%
my-app-v2    0.00%              0.00%
my-app-v3    0.05%              0.00%
`)
}

func TestNotesAreOneCleanLineAndDoNotRepeat(t *testing.T) {
	var out strings.Builder
	notes := &Notes{Out: &out}
	notes.Warn("a\x1b]0;title\x07\nb")
	notes.Note("waiting", "pods")
	notes.Warn("a\x1b]0;title\x07\nb")
	equal(t, out.String(), "warning: a ]0;title  b\nwaiting: pods\n")
}
