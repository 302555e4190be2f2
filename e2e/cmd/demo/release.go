package main

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// probes is how many requests check who serves after a release.
const probes = 200

// release is a version to ship, and what must become of it.
type release struct {
	title       string
	version     string
	failureRate float64
	// outcome and reason are those of the version, and serving is the version that has all traffic afterwards.
	outcome zv1.Outcome
	reason  zv1.Reason
	serving string
}

func (r release) play(ctx context.Context, app application) error {
	fmt.Printf("\n%s\n", r.title)
	began := time.Now()
	if err := app.ship(ctx, r.version, r.failureRate); err != nil {
		return err
	}
	tell := func(weight zv1.Weight, text string) { fmt.Println(line(time.Since(began), r.version, weight, text)) }
	set, err := r.follow(ctx, app, tell)
	if err != nil {
		return err
	}
	result := r.resultIn(set)
	if result.Outcome != r.outcome || result.Reason != r.reason {
		return fmt.Errorf("it is %s (%s) and not %s (%s): %s", result.Outcome, result.Reason, r.outcome, r.reason,
			result.Message)
	}
	if r.serving == r.version {
		tell(weightOf(set, stackOf(r.version)), "promoted")
	} else {
		tell(weightOf(set, stackOf(r.version)), "rolled back to "+r.serving)
		// The load goes on through the teardown, which must cost no request either.
		if err := app.awaitNoPods(ctx, r.version); err != nil {
			return err
		}
	}
	return r.checkServing(ctx, app)
}

// follow tells of each verdict, and returns the StackSet once one Stack has all traffic and the release has an outcome.
func (r release) follow(
	ctx context.Context, app application, tell func(zv1.Weight, string),
) (set *zv1.StackSet, err error) {
	judgedAt, told := map[string]zv1.Weight{}, map[string]bool{}
	err = wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (_ bool, err error) {
		// The runs are read second. So one that still runs had these weights, and none is missed at the end.
		if set, err = app.stackSet(ctx); err != nil {
			return false, err
		}
		runs, err := app.runs(ctx, r.version)
		for _, run := range runs {
			if !run.Status.Phase.Final() {
				judgedAt[run.Name] = weightOf(set, stackOf(r.version))
			} else if !told[run.Name] {
				told[run.Name] = true
				tell(judgedAt[run.Name], verdict(&run.Status))
			}
		}
		if status := set.Status.Release; status.Phase == zv1.PhasePaused {
			return false, fmt.Errorf("the release is paused: %s", status.Reason)
		}
		outcome := r.resultIn(set).Outcome
		return outcome != "" && outcome != zv1.OutcomeProgressing && weightOf(set, set.Status.Release.Stable) == 100, err
	})
	return set, err
}

func (r release) resultIn(set *zv1.StackSet) zv1.ReleaseResult {
	for i := range set.Status.Release.History {
		if record := &set.Status.Release.History[i]; record.Stack == stackOf(r.version) {
			return record.ReleaseResult
		}
	}
	return zv1.ReleaseResult{}
}

// checkServing asks the requests, not the status, who serves.
func (r release) checkServing(ctx context.Context, app application) error {
	if err := app.cluster.Router.Sync(ctx); err != nil {
		return err
	}
	counts, err := load.Sample(ctx, app.cluster.Target(host), probes)
	if err == nil && counts.Served[r.serving] != probes {
		err = fmt.Errorf("%s does not have all traffic: %s", r.serving, counts)
	}
	return err
}
