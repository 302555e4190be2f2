package bench

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

// burstGaps is the time between switches during a burst, in gaps.
const burstGaps = 9

// burst creates as many StackSets as there are at once, and switches the standing ones until the new ones are ready.
func (b *bench) burst(ctx context.Context) error {
	created := b.scratch(b.StackSets)
	took, writes := map[string]time.Duration{}, map[string][]apiproxy.Request{}
	err := b.eachSourceWith(ctx, created, func(ctx context.Context, c *controller, routes *fleet.Routes) (err error) {
		took[c.source], err = b.burstBesideSwitches(ctx, c, routes, created)
		writes[c.source] = c.API.Writes()
		return err
	})
	for _, source := range b.Sources {
		var least time.Duration
		if err == nil {
			least, err = b.bareBurst(ctx, created, writes[source])
		}
		if err != nil {
			return err
		}
		title := fmt.Sprintf("Burst: %d StackSets created at once, until all are ready", b.StackSets)
		b.table.Set(title, "s", source, took[source].Seconds())
		b.table.Set("Burst: the same writes made bare", "s", source, least.Seconds())
		b.table.Set("Burst: as a ratio to that", "", source, took[source].Seconds()/least.Seconds())
	}
	return nil
}

func (b *bench) burstBesideSwitches(
	ctx context.Context, c *controller, routes *fleet.Routes, created fleet.Fleet,
) (took time.Duration, err error) {
	group, ctx := errgroup.WithContext(ctx)
	settled, began := make(chan struct{}), time.Now()
	group.Go(func() error {
		defer close(settled)
		err := created.Populate(ctx, 1)
		took = time.Since(began)
		return err
	})
	var times []time.Duration
	group.Go(func() (err error) {
		times, err = switchEach(ctx, routes, b.standing.Names, burstGaps*b.Gap, settled)
		return err
	})
	if err := group.Wait(); err != nil {
		return 0, fmt.Errorf("not settled after %s: %w", time.Since(began).Round(time.Second), err)
	}
	b.say("%d switches were made meanwhile, and %s", len(times), describeWrites(c.API.Writes(), b.StackSets, "StackSet"))
	b.table.Set("Burst: switch on another StackSet, p50", "ms", c.source, Percentile(times, 50))
	b.table.Set("Burst: switch on another StackSet, slowest", "ms", c.source, Percentile(times, 100))
	used, err := c.usage()
	b.table.Set("Burst: peak memory", "MiB", c.source, used.peakMiB)
	return took, err
}

// bareBurst creates the StackSets again with no controller, and makes the writes that one has made for them.
// Those of one StackSet keep their order. Refused writes are left out, and so are the switches.
func (b *bench) bareBurst(ctx context.Context, created fleet.Fleet, writes []apiproxy.Request) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, b.Patience)
	defer cancel()
	if err := b.store.Empty(ctx, scratchNamespace); err != nil {
		return 0, err
	}
	if err := created.AwaitSeeded(ctx); err != nil {
		return 0, err
	}
	replay, err := b.newBare()
	if err != nil {
		return 0, err
	}
	defer replay.Close()
	defer created.MarkReady(ctx)()
	byStackSet := map[string][]apiproxy.Request{}
	for _, write := range writes {
		if write.Namespace == scratchNamespace && write.Verdict > 0 && write.Verdict < http.StatusMultipleChoices {
			name := write.Name[:len(created.Names[0])]
			byStackSet[name] = append(byStackSet[name], write)
		}
	}

	began := time.Now()
	if err := created.Create(ctx); err != nil {
		return 0, err
	}
	err = created.Each(ctx, func(ctx context.Context, name string) error {
		for _, write := range byStackSet[name] {
			if _, err := replay.send(ctx, &write); err != nil {
				return err
			}
		}
		return nil
	})
	return time.Since(began), err
}
