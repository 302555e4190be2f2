package behaviour_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// loseUnderQuota deletes some versions' segments of a kind, and refuses to create any of that kind until relent.
func (f *fixture) loseUnderQuota(kind model.Kind, versions ...string) {
	f.Admit = func(obj model.Object) error {
		if model.KindOf(obj) == kind && f.All().Get(kind, obj.GetName()) == nil {
			return errors.New("exceeded quota")
		}
		return nil
	}
	for _, version := range versions {
		f.Delete(kind, "app-"+version+skipper.SegmentSuffix)
	}
}

// wantOnlyRetries checks that nothing is sent but the creations that are refused, and that no event repeats.
func (f *fixture) wantOnlyRetries() {
	f.t.Helper()
	f.struggle()
	sent, events := len(f.Sent), len(f.Events)
	f.Restart()
	f.struggle()
	for _, write := range f.Sent[sent:] {
		if !strings.Contains(write.Error, "exceeded quota") {
			f.t.Errorf("not at rest: %s %s", write.Verb, write.Key())
		}
	}
	for _, event := range f.Events[events:] {
		f.t.Errorf("not at rest: event %s: %s", event.Reason, event.Message)
	}
}

func TestOthersCoverASegmentThatCannotBeMadeAgain(t *testing.T) {
	split := sim.Split{"v1": 20, "v2": 50, "v3": 30}
	for name, c := range map[string]struct {
		via     sim.Option
		kind    model.Kind
		lost    []string
		covered sim.Split
	}{
		"the first":        {sim.ViaIngress, skipper.KindIngress, []string{"v1"}, sim.Split{"v2": 62, "v3": 38}},
		"the middle one":   {sim.ViaIngress, skipper.KindIngress, []string{"v2"}, sim.Split{"v1": 40, "v3": 60}},
		"two":              {sim.ViaIngress, skipper.KindIngress, []string{"v1", "v3"}, sim.Split{"v2": 100}},
		"a RouteGroup":     {sim.ViaRouteGroup, skipper.KindRouteGroup, []string{"v2"}, sim.Split{"v1": 40, "v3": 60}},
		"beside a gateway": {sim.AlsoViaGateway, skipper.KindIngress, []string{"v2"}, sim.Split{"v1": 40, "v3": 60}},
		"one of two equal": {sim.ViaBoth, skipper.KindIngress, []string{"v2"}, split},
		"one of two with other hosts": {
			func(set *v1.StackSet) {
				sim.ViaBoth(set)
				set.Spec.Ingress.Hosts = []string{"b.test"}
			},
			skipper.KindIngress, []string{"v2"}, sim.Split{"v1": 40, "v3": 60},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, split, c.via)
			f.loseUnderQuota(c.kind, c.lost...)
			f.wantOnlyRetries()
			f.wantWeights(c.covered)
			f.wantSpecTraffic(split)
			f.wantStalled(f.set(), v1.ReasonStackStalled, "cannot create", "exceeded quota")

			f.relent()
			f.wantWeights(split)
			f.wantHealthy(f.set())
		})
	}
}

func TestALostSegmentIsCoveredAtOnceAndReturnsThroughTheGate(t *testing.T) {
	f := midRelease(t)
	f.loseUnderQuota(skipper.KindIngress, "v2")
	f.Step()
	f.wantSegments("0.00, 1.00")
	f.wantWeights(sim.Split{"v1": 100})
	f.wantOnlyRetries()

	writes := f.sentDuring(f.relent)
	const segment = " Ingress app-v2-traffic-segment"
	wantOrder(t, writes, "create"+segment, "update"+segment, "update Ingress app-v1-traffic-segment")
	wantEqual(t, "writes to routes", len(slices.DeleteFunc(writes, func(write string) bool {
		return !strings.Contains(write, "Ingress")
	})), 3)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}

func TestACandidateThatCoversForTheStableStackPassesNoStep(t *testing.T) {
	f := midRelease(t)
	f.loseUnderQuota(skipper.KindIngress, "v1")
	f.wantOnlyRetries()
	f.wantWeights(sim.Split{"v2": 100})
	f.relent()
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}

func TestAHoleThatNobodyCanCoverIsReported(t *testing.T) {
	f := deploy(t)
	f.change(sim.Version("v2"))
	f.loseUnderQuota(skipper.KindIngress, "v1")
	f.wantOnlyRetries()
	f.wantStalled(f.set(), v1.ReasonNotRoutable, "100% of the requests have no route", "exceeded quota")

	f.Change(sim.Traffic(sim.Split{"v2": 100}))
	f.struggle()
	f.wantSegments("", "0.00, 1.00")
	f.relent()
	f.wantHealthy(f.set())
}

func TestASegmentWhoseNameIsTakenIsCovered(t *testing.T) {
	const name = "app-v2" + skipper.SegmentSuffix
	f := deploySplit(t, sim.Split{"v1": 40, "v2": 60})
	f.Delete(skipper.KindIngress, name)
	f.Put(&networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: name}})
	f.settle()
	f.wantWeights(sim.Split{"v1": 100})
	f.wantStalled(f.stack("v2"), v1.ReasonNameTaken, name)

	f.Delete(skipper.KindIngress, name)
	f.settle()
	f.wantWeights(sim.Split{"v1": 40, "v2": 60})
}
