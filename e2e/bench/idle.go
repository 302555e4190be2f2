package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
)

// idle measures what a fleet costs while nothing changes.
func (b *bench) idle(ctx context.Context) error {
	return b.eachSource(ctx, func(ctx context.Context, c *controller, _ *fleet.Routes) error {
		after, err := b.rest(ctx, c, "Idle")
		_, _, scrapeErr := c.Get(ctx, "/metrics")
		scraped, usageErr := c.usage()
		if err := errors.Join(err, scrapeErr, usageErr); err != nil {
			return err
		}
		// The one switch that showed the controller to work is all that a fleet seeded aright needs.
		last := b.standing.Names[b.StackSets-1]
		for _, write := range c.writes() {
			if !strings.HasPrefix(write.Name, last) {
				return fmt.Errorf("the seeded fleet is not as the controller would have left it: %s %s", write, write.Body)
			}
		}
		b.table.Set("Peak memory: start-up and rest", "MiB", c.source, after.peakMiB)
		b.table.Set("Peak memory: and one scrape of /metrics", "MiB", c.source, scraped.peakMiB)
		return nil
	})
}

// rest measures a controller that is left alone, and returns its usage at the end.
func (b *bench) rest(ctx context.Context, c *controller, title string) (usage, error) {
	before, err := c.usage()
	if err != nil {
		return usage{}, err
	}
	if err := pause(ctx, b.Idle); err != nil {
		return usage{}, err
	}
	after, err := c.usage()
	if err != nil {
		return usage{}, err
	}
	minutes := after.at.Sub(before.at).Minutes()
	b.table.Set(title+": read from the API server", "MiB/min", c.source, (after.readMiB-before.readMiB)/minutes)
	b.table.Set(title+": writes, events included", "", c.source, float64(after.writes-before.writes))
	b.table.Set(title+": controller CPU", "s/min", c.source, after.cpuSince(before))
	return after, nil
}

// foreign measures what Deployments that belong to no StackSet add to the peak of memory.
func (b *bench) foreign(ctx context.Context) error {
	peaks := func() (map[string]float64, error) {
		bySource := map[string]float64{}
		return bySource, b.eachSource(ctx, func(_ context.Context, c *controller, _ *fleet.Routes) error {
			used, err := c.usage()
			bySource[c.source] = used.peakMiB
			return err
		})
	}
	without, err := peaks()
	if err != nil {
		return err
	}
	b.say("Creating %d foreign Deployments", b.Foreign)
	if err := b.scratch(b.Foreign).CreateForeign(ctx); err != nil {
		return err
	}
	with, err := peaks()
	for source, peak := range with {
		b.table.Set(fmt.Sprintf("Peak memory: added by %d foreign Deployments", b.Foreign), "MiB", source,
			peak-without[source])
	}
	return err
}
