// Command demo ships a good version and then a bad one in a sandbox, under load. It exits with status 0
// only if analysis promotes the first and rolls back the second, and no request fails but by the second's answer.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"time"

	"github.com/stackshift-io/stackshift/e2e/cmd/internal/command"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	requestsPerSecond = 200
	timeLimit         = 3 * time.Minute
	badVersion        = "v3"
)

var story = []release{
	{title: "Ship v2, which works", version: "v2", outcome: zv1.OutcomeStable, reason: zv1.ReasonPromoted, serving: "v2"},
	{
		title: "Ship v3, which is ready but fails 20% of its requests", version: badVersion, failureRate: 0.2,
		outcome: zv1.OutcomeAborted, reason: zv1.ReasonAnalysisFailed, serving: "v2",
	},
}

func main() {
	// The daemon needs the address before there is a router to count.
	counters := httptest.NewUnstartedServer(nil)
	endpoints, err := writeEndpoints(counters)
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	options := sandbox.DaemonOptions{Args: []string{"--analysis-endpoints=" + endpoints}}
	command.Main(options, func(ctx context.Context, cluster *sandbox.Cluster, controller *daemon.Daemon) (err error) {
		defer os.Remove(endpoints)
		ctx, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		if counters.Config.Handler, err = cluster.Router.Counters(ctx, cluster.Kube); err != nil {
			return err
		}
		counters.Start()
		defer counters.Close()
		if err := run(ctx, application{cluster}); err != nil {
			return fmt.Errorf("%w\n\nThe daemon's log:\n%s", err, controller.Log())
		}
		return nil
	})
}

// writeEndpoints returns the path of a file for --analysis-endpoints.
func writeEndpoints(counters *httptest.Server) (string, error) {
	file, err := os.CreateTemp("", "demo-endpoints-*.yaml")
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, "endpoints: [{name: router, url: 'http://%s'}]\n", counters.Listener.Addr())
	return file.Name(), errors.Join(err, file.Close())
}

func run(ctx context.Context, app application) error {
	if err := app.deploy(ctx); err != nil {
		return fmt.Errorf("deploy v1: %w", err)
	}
	fmt.Printf("Sending %d requests a second to %s, which v1 serves\n", requestsPerSecond, name)
	traffic, err := load.Start(ctx, app.cluster.Target(host), requestsPerSecond)
	if err != nil {
		return err
	}
	defer traffic.Stop()
	for _, r := range story {
		if err := r.play(ctx, app); err != nil {
			return fmt.Errorf("release %s: %w", r.version, err)
		}
	}
	counts := traffic.Stop()
	if err := checkFailures(counts, app.cluster.Received(namespace, badVersion, "/")); err != nil {
		return err
	}
	fmt.Printf("\n%d requests. %s failed %d of them, and no other failed.\n", counts.Total(), badVersion, counts.Failed())
	return nil
}

// checkFailures holds what the client saw against the number of requests that the bad version's pods got.
// The status alone would not do, as the router has errors of its own.
func checkFailures(counts load.Counts, received int) error {
	refused := received - counts.Served[badVersion]
	if counts.Failed() != refused || counts.Failures["status 500"] != refused {
		return fmt.Errorf("%s answered %d requests with status 500, but these failed: %v", badVersion, refused,
			counts.Failures)
	}
	return nil
}
