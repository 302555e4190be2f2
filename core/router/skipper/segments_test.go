package skipper

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/router"
)

func TestReadingSegments(t *testing.T) {
	type bounds = [2]string
	type shares = []router.Share
	for name, c := range map[string]struct {
		ingresses, groups bounds
		want              shares
	}{
		"Ingresses":   {bounds{"0, 0.3", "0.3, 1"}, bounds{}, shares{steady(3000), steady(7000)}},
		"RouteGroups": {bounds{}, bounds{"0.4, 1", "0, 0.4"}, shares{steady(6000), steady(4000)}},
		"an idle one": {bounds{"0, 0", "0, 1"}, bounds{}, shares{{}, steady(10000)}},
		"none":        {bounds{}, bounds{}, shares{steady(2900), steady(7100)}},
		"an overlap goes to the earlier": {
			bounds{"0, 0.5", "0.3, 1"}, bounds{},
			shares{steady(5000), {Weight: 5000, Ungated: 7000, Serving: true, Uncertain: true}},
		},
		"one kind is ahead": {
			bounds{"0, 0.5", "0.3, 1"}, bounds{"0, 0.3", "0.3, 1"},
			shares{{Weight: 3000, Ungated: 3000, Serving: true, Uncertain: true}, steady(7000)},
		},
		"the status fills a hole":  {bounds{"", "0.29, 1"}, bounds{}, shares{steady(2900), steady(7100)}},
		"and no more than a hole":  {bounds{"", "0.1, 1"}, bounds{}, shares{steady(1000), steady(9000)}},
		"an unreadable one serves": {bounds{"?", "0, 1"}, bounds{}, shares{{Serving: true}, steady(10000)}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(viaBoth)
			for i := range f.Stacks {
				addIngress(&f.Stacks[i], c.ingresses[i])
				addGroup(&f.Stacks[i], c.groups[i])
			}
			wantEqual(t, "the shares", f.read().State().Shares, c.want)
		})
	}
}

func TestALeavingStackLosesItsWeightAndStillServes(t *testing.T) {
	f := newFixture(viaIngress)
	addIngress(f.first, "0, 0.3")
	addIngress(f.second, "0.3, 1")
	f.second.DeletionTimestamp = &metav1.Time{Time: noon}
	shares := readRoutes(f.Input, router.Role{Assumed: router.Reported(f.Container)}).State().Shares
	wantEqual(t, "the shares", shares, []router.Share{steady(10000), {Ungated: 7000, Serving: true}})
}
