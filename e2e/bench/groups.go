package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// groupSize is the number of pods in each group.
const groupSize = 8

// groups measures what it takes to start one Stack of many groups, and to keep it.
func (b *bench) groups(ctx context.Context) error {
	// The namespace keeps out a standing fleet that another phase has left.
	alone := b.passing("--enable-group-support", "--namespace="+scratchNamespace)
	for _, source := range b.Sources {
		if err := b.store.Empty(ctx, scratchNamespace); err != nil {
			return err
		}
		if err := alone.with(ctx, source, b.startGroups); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) startGroups(ctx context.Context, c *controller) error {
	if err := c.awaitRest(ctx); err != nil {
		return err
	}
	before, err := c.usage()
	if err != nil {
		return err
	}
	created, pods := b.scratch(1), b.Groups*groupSize
	if err := created.CreateGroups(ctx, int32(b.Groups), groupSize); err != nil {
		return err
	}
	starting, whileStarting := errgroup.WithContext(ctx)
	starting.Go(func() error { return created.StartPods(whileStarting, pods, b.PodGap) })
	starting.Go(func() error { return created.AwaitStacks(whileStarting, 1) })
	if err := starting.Wait(); err != nil {
		return fmt.Errorf("%w, after %s", err, describeWrites(c.writes(), pods, "pod"))
	}
	took := time.Since(before.at)
	if err := c.awaitRest(ctx); err != nil {
		return err
	}
	started, err := c.usage()
	if err := errors.Join(err, created.CheckGroups(ctx, int32(b.Groups))); err != nil {
		return err
	}

	title, writes := fmt.Sprintf("%d groups of %d", b.Groups, groupSize), c.writes()
	b.say("That took %s", describeWrites(writes, pods, "pod"))
	b.table.Set(title+": writes per pod, events aside", "", c.source, float64(len(writes))/float64(pods))
	b.table.Set(title+": events per pod", "", c.source, float64(started.writes-len(writes))/float64(pods))
	b.table.Set(fmt.Sprintf("%s: until all are ready, at most one pod in %s", title, b.PodGap), "s", c.source,
		took.Seconds())
	b.table.Set(title+": controller CPU for that", "s", c.source, started.cpuSeconds-before.cpuSeconds)
	rested, err := b.rest(ctx, c, title+", idle")
	if err == nil {
		b.table.Set(title+": peak memory", "MiB", c.source, rested.peakMiB)
	}
	return err
}
