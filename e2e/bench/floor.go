package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

// The floor of a measure is the time that its requests take with no controller involved. It is taken on twins, which
// are StackSets like the others that no controller manages. Its samples and the controller's take turns, so that
// the API server's pauses fall on both.

// mostTwins is enough for each to have finished long before its next turn.
const mostTwins = 20

// samples is limited by the fleet, as each is taken on a StackSet of its own.
func (b *bench) samples() int { return min(b.Samples, b.StackSets) }

func (b *bench) twinsOf(f fleet.Fleet) fleet.Fleet {
	return b.fleet(f.Namespace, "twn", min(mostTwins, b.samples()))
}

// trial is something that ends with all of a StackSet's traffic on one of its versions.
type trial struct {
	title    string
	on       fleet.Fleet
	versions int
	// measure has the controller do it.
	measure func(ctx context.Context, name string) (time.Duration, error)
	// ask makes the request that would set a controller off. The mark is another number each time.
	ask func(ctx context.Context, twin string, to, mark int) error
	// records means that a controller has to store the release's status before it may move the routes.
	records bool
}

// newProxy returns a way to the API server like the controller's. The caller closes it.
func (b *bench) newProxy() (*apiproxy.Proxy, error) {
	return apiproxy.Start(apiproxy.Options{Upstream: b.identity, Revision: func() int64 { return 0 }})
}

func (b *bench) besideItsFloor(ctx context.Context, c *controller, routes *fleet.Routes, t trial) error {
	proxy, err := b.newProxy()
	if err != nil {
		return err
	}
	defer proxy.Close()
	twins := b.twinsOf(t.on)
	if twins.Client, err = fleet.NewClient(proxy.Config()); err != nil {
		return err
	}
	// A controller has its connection open too.
	if _, err := twins.Kube.Discovery().ServerVersion(); err != nil {
		return err
	}
	busy := make([]sync.Mutex, len(twins.Names))
	both, err := paced(ctx, 2*b.samples(), b.Gap, nil, func(ctx context.Context, i int) (time.Duration, error) {
		if i%2 == 0 {
			return t.measure(ctx, t.on.Names[i/2])
		}
		twin := i / 2 % len(busy)
		busy[twin].Lock()
		defer busy[twin].Unlock()
		return t.floor(ctx, routes, twins, twins.Names[twin], i)
	})
	if err != nil {
		return err
	}
	var times [2][]time.Duration
	for i, took := range both {
		times[i%2] = append(times[i%2], took)
	}
	for _, p := range []int{50, 99} {
		took, least := Percentile(times[0], p), Percentile(times[1], p)
		name := fmt.Sprintf("%s, p%d of %d", t.title, p, b.samples())
		b.table.Set(name, "ms", c.source, took)
		b.table.Set(name+": its floor", "ms", c.source, least)
		b.table.Set(name+": as a ratio to that", "", c.source, took/least)
	}
	return nil
}

// floor makes a controller's writes as soon as the request for them is answered.
func (t *trial) floor(
	ctx context.Context, routes *fleet.Routes, twins fleet.Fleet, twin string, mark int,
) (time.Duration, error) {
	serving, _ := routes.Serving(twin) // A release starts with two versions that serve.
	from := cmp.Or(serving, 1)
	to := from%t.versions + 1
	return routes.Timed(ctx, twin, to, func() error {
		err := t.ask(ctx, twin, to, mark)
		if err == nil && t.records {
			err = twins.RecordProgress(ctx, twin, mark)
		}
		if err != nil {
			return err
		}
		return twins.MoveRoutes(ctx, twin, from, to)
	})
}
