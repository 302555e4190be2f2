package metrics

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func shop(uid types.UID, application string) *v1.StackSet {
	labels := map[string]string{v1.LabelApplication: application}
	return &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop", UID: uid, Labels: labels}}
}

// requireSeries scrapes a fleet, and compares the series whose names end in suffix.
func requireSeries(t *testing.T, fleet *Fleet, suffix string, want ...string) {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(fleet)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, family := range families {
		for _, series := range family.GetMetric() {
			var labels []string
			for _, label := range series.GetLabel() {
				labels = append(labels, label.GetName()+"="+label.GetValue())
			}
			if strings.HasSuffix(family.GetName(), suffix) {
				got = append(got, fmt.Sprint(family.GetName(), labels, series.GetGauge().GetValue()))
			}
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("series differ (-want +got):\n%s", diff)
	}
}

func TestFleetDescribesTheLastPass(t *testing.T) {
	fleet := newFleet()
	fleet.Record(shop("1", "web"), []core.StackSummary{{Name: "shop-v1", Application: "web", Ready: true}})
	fleet.Record(shop("1", "web"), []core.StackSummary{{
		Name:              "shop-v2",
		Application:       "web",
		Desired:           traffic.Total,
		Actual:            traffic.Total / 4,
		Prescaling:        true,
		PrescaledReplicas: 7,
	}}, v1.ReasonDrifted, v1.ReasonCapacityShort, v1.ReasonUnhealthy, v1.ReasonUnhealthy)
	const labels = "[application=web namespace=ns stack=shop-v2] "
	requireSeries(t, fleet, "",
		"stackset_stackset_stacks[application=web namespace=ns stackset=shop] 1",
		"stackset_stackset_warning[application=web namespace=ns reason=CapacityShort stackset=shop] 1",
		"stackset_stackset_warning[application=web namespace=ns reason=FailedOver stackset=shop] 0",
		"stackset_stackset_warning[application=web namespace=ns reason=Unhealthy stackset=shop] 1",
		"stackset_stack_desired_traffic_weight"+labels+"100",
		"stackset_stack_actual_traffic_weight"+labels+"25",
		"stackset_stack_ready"+labels+"0",
		"stackset_stack_prescaling_active"+labels+"1",
		"stackset_stack_prescaling_replicas"+labels+"7")

	fleet.Forget(model.OwnerOf(shop("1", "web")))
	requireSeries(t, fleet, "")
}

func TestAReleaseHasOneSeriesWhateverItsHistory(t *testing.T) {
	fleet := newFleet()
	set := shop("1", "web")
	for attempt, phase := range []v1.Phase{v1.PhaseProgressing, v1.PhaseAborted, v1.PhasePaused} {
		set.Status.Release = &v1.ReleaseStatus{
			Phase: phase, Attempt: int32(attempt), Step: 2, Candidate: fmt.Sprint("shop-v", attempt),
			Reason: v1.Reason(fmt.Sprint("R", attempt)),
		}
		fleet.Record(set, nil)
	}
	requireSeries(t, fleet, "phase", "stackset_release_phase[application=web namespace=ns phase=Paused stackset=shop] 1")
	requireSeries(t, fleet, "reason",
		"stackset_release_reason[application=web namespace=ns phase=Paused reason=R2 stackset=shop] 1")
	requireSeries(t, fleet, "step", "stackset_release_step[application=web namespace=ns stackset=shop] 2")

	set.Status.Release = nil
	fleet.Record(set, nil)
	requireSeries(t, fleet, "phase")
}

func TestFleetKeepsTheApplicationThatItFirstSaw(t *testing.T) {
	fleet := newFleet()
	fleet.Record(shop("1", "old"), []core.StackSummary{
		{Name: "shop-v1", Application: "old"},
		{Name: "shop-v2", Application: "old"},
	})
	fleet.Record(shop("1", "new"), []core.StackSummary{
		{Name: "shop-v2", Application: "new"},
		{Name: "shop-v3", Application: "new"},
	})
	requireSeries(t, fleet, "_stacks", "stackset_stackset_stacks[application=old namespace=ns stackset=shop] 2")
	requireSeries(t, fleet, "_ready",
		"stackset_stack_ready[application=old namespace=ns stack=shop-v2] 0",
		"stackset_stack_ready[application=new namespace=ns stack=shop-v3] 0")
}

func TestFleetSurvivesANameThatIsUsedAgain(t *testing.T) {
	fleet := newFleet()
	for _, uid := range []types.UID{"first", "second"} {
		fleet.Record(shop(uid, "web"), []core.StackSummary{{Name: "shop-v1", Application: "web", Ready: true}})
	}
	const ready = "stackset_stack_ready[application=web namespace=ns stack=shop-v1] 1"
	requireSeries(t, fleet, "_ready", ready)
	fleet.Forget(model.OwnerOf(shop("first", "web")))
	requireSeries(t, fleet, "_ready", ready)
}
