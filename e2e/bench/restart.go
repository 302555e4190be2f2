package bench

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

// restart measures the time from the start of a process to the routes of an abort that was given while none ran.
func (b *bench) restart(ctx context.Context) error {
	for _, source := range b.Sources {
		if err := b.restartOn(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) restartOn(ctx context.Context, source string) error {
	ctx, cancel := context.WithTimeout(ctx, b.Patience)
	defer cancel()
	waiting := b.scratch(1)
	if err := b.seed(ctx, waiting, fleet.Fleet.StartReleases); err != nil {
		return err
	}
	routes, err := waiting.WatchRoutes(ctx)
	if err != nil {
		return err
	}
	if err := waiting.Command(ctx, waiting.Names[0], "abort attempt=1 step=1"); err != nil {
		return err
	}
	c, err := b.newController(ctx, source)
	if err != nil {
		return err
	}
	defer c.Close()
	took, err := routes.Timed(ctx, waiting.Names[0], fleet.Stable, c.Launch)
	if err != nil {
		return err
	}
	c.Kill()
	least, err := b.bareLists(ctx, c.API.Requests(beginsAList))
	if err != nil {
		return fmt.Errorf("make the lists bare: %w", err)
	}
	b.table.Set("Restart: until an abort is routed", "s", source, took.Seconds())
	b.table.Set("Restart: the same lists made bare", "s", source, least.Seconds())
	b.table.Set("Restart: as a ratio to that", "", source, took.Seconds()/least.Seconds())
	return nil
}

// beginsAList leaves out the lists of one object, with which a controller tries the API server.
func beginsAList(r apiproxy.Request) bool {
	return r.Verb == "list" && r.Status == http.StatusOK &&
		!strings.Contains(r.URI, "continue=") && !strings.HasSuffix(r.URI, "limit=1")
}

// bareLists times one list of each kind, one after the other.
func (b *bench) bareLists(ctx context.Context, lists []apiproxy.Request) (time.Duration, error) {
	replay, err := b.newBare()
	if err != nil {
		return 0, err
	}
	defer replay.Close()
	began, listed := time.Now(), map[string]bool{}
	for _, first := range lists {
		if !listed[first.URI] {
			if err := replay.list(ctx, first); err != nil {
				return 0, err
			}
		}
		listed[first.URI] = true
	}
	return time.Since(began), nil
}
