package skipper

import (
	"testing"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func changedAtNoon(shares ...router.Share) []router.Share {
	for i := range shares {
		shares[i].ChangedAt = noon
	}
	return shares
}

func TestReadingACentralIngress(t *testing.T) {
	for name, c := range map[string]struct {
		annotation string
		first      traffic.Weight
	}{
		"percentages":             {`{"app-v1": 0.25, "app-v2": 99.75}`, 25},
		"floating-point noise":    {`{"app-v1": 56.99999999999999, "app-v2": 43}`, 5700},
		"relative amounts":        {`{"app-v1": 1, "app-v2": 3}`, 2500},
		"a Stack that is gone":    {`{"app-v0": 70, "app-v1": 10, "app-v2": 20}`, 3300},
		"all its Stacks are gone": {`{"app-v0": 100}`, 2900},
		"no JSON":                 {`?`, 2900},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(viaIngress)
			f.addCentralIngress(c.annotation)
			wantEqual(t, "the shares", f.read().State().Shares, changedAtNoon(steady(c.first), steady(traffic.Total-c.first)))
		})
	}
}

func TestReadingACentralRouteGroup(t *testing.T) {
	for name, c := range map[string]struct {
		first, second int
		want          traffic.Weight
	}{
		"thousandths":                      {5, 995, 50},
		"cut off, and known to the status": {28, 71, 2900},
		"cut off, and far from the status": {33, 66, 3333},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(viaGroup)
			f.addCentralGroup(c.first, c.second)
			wantEqual(t, "the shares", f.read().State().Shares, changedAtNoon(steady(c.want), steady(traffic.Total-c.want)))
		})
	}
}

func TestCentralObjectsThatDisagree(t *testing.T) {
	f := newFixture(viaBoth)
	f.addCentralIngress(`{"app-v2": 100}`)
	f.addCentralGroup(40, 60)
	want := []router.Share{{Serving: true, Uncertain: true}, {Weight: 10000, Ungated: 6000, Serving: true}}
	wantEqual(t, "the shares", f.read().State().Shares, changedAtNoon(want...))
	_, complete := f.read().CompleteSince()
	wantEqual(t, "complete", complete, false)
}
