// Package outage measures how soon a controller takes the requests
// from a candidate whose pods have failed, and how many are lost meanwhile.
package outage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
)

const (
	// patience bounds each wait. Only a run that fails uses it up.
	patience = 2 * time.Minute
	// streak is how many requests in a row must be served before none counts as
	// going to a broken pod. Such pods have half of the traffic at the least.
	streak = 50
	// quiet is how long the cluster must not have changed before a fault, so that the last one's effects have passed.
	quiet = 500 * time.Millisecond
)

// Run measures on a cluster with a real node, the Gateway API and a running controller.
func Run(ctx context.Context, cluster *sandbox.Cluster, o Options) (Results, error) {
	fronts := map[string]front{skipper: cluster.Router}
	yields := []func() error{cluster.Node.Yield}
	if slices.Contains(o.Routers, traefik) {
		gateway, err := cluster.StartDefaultGateway(ctx, namespace)
		if err != nil {
			return nil, err
		}
		defer gateway.Close()
		fronts[traefik], yields = gateway, append(yields, gateway.Yield)
	}
	if o.ControlPlaneFirst {
		for _, yield := range yields {
			if err := yield(); err != nil {
				return nil, err
			}
		}
	}
	var apps []*application
	for _, kind := range Cases() {
		for _, router := range Routers() {
			if slices.Contains(o.Cases, kind) && slices.Contains(o.Routers, router) {
				apps = append(apps, &application{cluster: cluster, kind: kind, router: router, front: fronts[router]})
			}
		}
	}
	return o.runRounds(ctx, apps, fronts)
}

// runRounds starts each round's candidates together, which saves time, and then breaks them one after the other.
func (o *Options) runRounds(ctx context.Context, apps []*application, fronts map[string]front) (Results, error) {
	if err := deploy(ctx, apps, stable); err != nil {
		return nil, err
	}
	results := make(Results, len(apps))
	for round := 1; round <= o.Rounds; round++ {
		version := fmt.Sprint("v", round+1)
		if err := deploy(ctx, apps, version); err != nil {
			return nil, err
		}
		for _, router := range fronts {
			if err := router.Sync(ctx); err != nil {
				return nil, err
			}
		}
		for i, a := range apps {
			measured, err := o.measure(ctx, a, version)
			if err == nil {
				err = a.clear(ctx, version)
			}
			if err != nil {
				return nil, fmt.Errorf("round %d of %s: %w", round, a.name(), err)
			}
			fmt.Fprintf(o.Progress, "Round %d of %s: %s\n", round, a.name(), measured)
			results[i] = Result{Name: a.name(), Rounds: append(results[i].Rounds, measured)}
		}
	}
	return results, nil
}

// deploy returns once a version of every application has its traffic.
func deploy(ctx context.Context, apps []*application, version string) (err error) {
	for _, a := range apps {
		if version == stable {
			err = a.create(ctx)
		} else {
			err = a.ship(ctx, version)
		}
		if err != nil {
			return err
		}
	}
	for _, a := range apps {
		if err := await(ctx, func() error { return a.checkServes(ctx, version) }); err != nil {
			return fmt.Errorf("%s: %w", a.name(), err)
		}
	}
	return nil
}

// measure breaks a version's pods under load, and returns once requests have stopped failing.
func (o *Options) measure(ctx context.Context, a *application, version string) (Round, error) {
	pods, err := a.servingPods(ctx, version)
	if err != nil {
		return Round{}, err
	}
	generator, err := o.startLoad(ctx, a, version)
	if err != nil {
		return Round{}, err
	}
	defer generator.Stop()
	recorder := a.cluster.Record(namespace)
	defer recorder.Close()

	t := timeline{set: a.name(), stack: a.name() + "-" + version, fault: time.Now()}
	for i := range pods {
		if err := a.cluster.Node.Break(ctx, &pods[i], o.Fault); err != nil {
			return Round{}, err
		}
		t.pods = append(t.pods, pods[i].Name)
	}
	// This wait asks nothing of the cluster, so it takes no time from what is measured.
	if err := await(ctx, func() error { return checkRecovered(generator) }); err != nil {
		return Round{}, err
	}
	var changes []history.Change
	err = await(ctx, func() (err error) {
		if changes, err = recorder.Changes(ctx); err != nil {
			return err
		}
		return t.read(changes)
	})
	if o.Trace {
		t.trace(o.Progress, changes)
	}
	generator.Stop()
	return t.round(generator.Failures()), err
}

// startLoad returns once a version has answered some of the load, and the cluster is quiet.
// It fails if a request does before any fault.
func (o *Options) startLoad(ctx context.Context, a *application, version string) (*load.Generator, error) {
	generator, err := load.StartSteady(ctx, a.target(), o.Rate)
	if err != nil {
		return nil, err
	}
	err = await(ctx, func() error {
		if counts := generator.Counts(); counts.Served[version] < 10 && counts.Failed() == 0 {
			return fmt.Errorf("%s gets no requests: %s", version, counts)
		}
		return nil
	})
	if err == nil {
		err = awaitQuiet(ctx, a.cluster)
	}
	if counts := generator.Counts(); err == nil && counts.Failed() > 0 {
		err = fmt.Errorf("requests fail before any pod does: %s", counts)
	}
	if err != nil {
		generator.Stop()
		return nil, err
	}
	return generator, nil
}

func awaitQuiet(ctx context.Context, cluster *sandbox.Cluster) error {
	revision, since := cluster.Revision(), time.Now()
	return await(ctx, func() error {
		if now := cluster.Revision(); now != revision {
			revision, since = now, time.Now()
		}
		if time.Since(since) < quiet {
			return errors.New("the cluster does not come to rest")
		}
		return nil
	})
}

func checkRecovered(generator *load.Generator) error {
	switch counts := generator.Counts(); {
	case counts.Failed() == 0:
		return fmt.Errorf("the fault fails no request: %s", counts)
	case generator.Streak() < streak:
		return fmt.Errorf("requests go on failing: %s", counts)
	}
	return nil
}

// await repeats a check until it passes, and else returns its last error.
func await(ctx context.Context, check func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	return cmp.Or(ctx.Err(), last, err)
}
