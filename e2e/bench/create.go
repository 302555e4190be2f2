package bench

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

// writesSample is how many StackSets the writes are counted on.
const writesSample = 30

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

// eachSourceWith is eachSource for a phase that creates a fleet.
// Its Deployments become ready, and each source starts without it.
func (b *bench) eachSourceWith(ctx context.Context, created fleet.Fleet, measure measurement) error {
	defer created.MarkReady(ctx)()
	for _, source := range b.Sources {
		if err := b.store.Empty(ctx, scratchNamespace); err != nil {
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
