package bench

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

const (
	// writesSample is how many StackSets the writes are counted on.
	writesSample = 30
	// burstGaps is the time between switches during a burst, in gaps.
	burstGaps = 3
)

// writes counts what it takes to bring new StackSets through all versions.
func (b *bench) writes(ctx context.Context) error {
	sample := b.scratch(min(writesSample, b.StackSets))
	return b.eachSourceWith(ctx, sample, func(ctx context.Context, c *controller, _ *fleet.Routes) error {
		before := len(c.writes())
		if err := sample.Populate(ctx, versions); err != nil {
			return err
		}
		if err := c.awaitRest(ctx); err != nil {
			return err
		}
		writes := c.writes()[before:]
		b.say("That took %s", describeWrites(writes, len(sample.Names), "StackSet"))
		b.table.Set("Writes per StackSet to create three versions, events aside", "", c.source,
			float64(len(writes))/float64(len(sample.Names)))
		return nil
	})
}

// burst creates as many StackSets as there are at once, and switches the standing ones until the new ones are ready.
func (b *bench) burst(ctx context.Context) error {
	created := b.scratch(b.StackSets)
	return b.eachSourceWith(ctx, created, func(ctx context.Context, c *controller, routes *fleet.Routes) error {
		group, ctx := errgroup.WithContext(ctx)
		settled, began := make(chan struct{}), time.Now()
		var took time.Duration
		group.Go(func() error {
			defer close(settled)
			err := created.Populate(ctx, 1)
			took = time.Since(began)
			return err
		})
		var times []time.Duration
		group.Go(func() (err error) {
			times, err = switchEach(ctx, routes, b.standing.Names, burstGaps*b.Gap, settled, nil)
			return err
		})
		if err := group.Wait(); err != nil {
			return fmt.Errorf("not settled after %s: %w", time.Since(began).Round(time.Second), err)
		}
		b.say("%d switches were made meanwhile", len(times))
		b.table.Set(fmt.Sprintf("Burst: %d StackSets created at once, until all are ready", b.StackSets), "s", c.source,
			took.Seconds())
		b.table.Set("Burst: switch on another StackSet, p50", "ms", c.source, Percentile(times, 50))
		b.table.Set("Burst: switch on another StackSet, slowest", "ms", c.source, Percentile(times, 100))
		used, err := c.usage()
		b.table.Set("Burst: peak memory", "MiB", c.source, used.peakMiB)
		return err
	})
}

// eachSourceWith is eachSource for a phase that creates a fleet.
// Its Deployments become ready, and each source starts without it.
func (b *bench) eachSourceWith(ctx context.Context, created fleet.Fleet, measure measurement) error {
	defer created.MarkReady(ctx)()
	for _, source := range b.Sources {
		if err := created.Clear(ctx); err != nil {
			return err
		}
		if err := b.atRest(ctx, source, measure); err != nil {
			return err
		}
	}
	return nil
}

func describeWrites(writes []apiproxy.Request, units int, unit string) string {
	counts := map[string]int{}
	for _, write := range writes {
		counts[fmt.Sprintf("%s %s (%d)", write.Verb, path.Join(write.Resource, write.Subresource), write.Status)]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, figure(float64(counts[kind])/float64(units))+" "+kind)
	}
	return fmt.Sprintf("%s writes per %s: %s", figure(float64(len(writes))/float64(units)), unit,
		strings.Join(parts, ", "))
}
