// Command demo ships a second version of an application in a sandbox and moves
// live traffic to it. It exits with status 0 only if no request failed.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/stackshift-io/stackshift/e2e/cmd/internal/command"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
)

const (
	requestsPerSecond = 200
	timeLimit         = 3 * time.Minute
)

func main() {
	command.Main(sandbox.DaemonOptions{}, func(ctx context.Context, cluster *sandbox.Cluster, controller *daemon.Daemon) error {
		ctx, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		if err := run(ctx, cluster); err != nil {
			return fmt.Errorf("%w\n\nThe daemon's log:\n%s", err, controller.Log())
		}
		return nil
	})
}

func run(ctx context.Context, cluster *sandbox.Cluster) error {
	app := application{cluster}
	fmt.Println("Applying", example)
	if err := app.deploy(ctx); err != nil {
		return fmt.Errorf("deploy v1: %w", err)
	}

	fmt.Printf("Sending %d requests a second to %s\n", requestsPerSecond, host)
	traffic, err := load.Start(ctx, cluster.Target(host), requestsPerSecond)
	if err != nil {
		return err
	}
	defer traffic.Stop()

	screen := &display{out: os.Stdout, live: term.IsTerminal(int(os.Stdout.Fd()))}
	for _, step := range []step{
		{title: "v1 serves everything", wanted: split{100, 0}},
		{title: "Ship v2: it starts, and gets no traffic", wanted: split{100, 0}, ship: "v2"},
		{title: "Give v2 a fifth", wanted: split{80, 20}},
		{title: "Give v2 everything", wanted: split{0, 100}},
	} {
		if err := step.play(ctx, app, traffic, screen); err != nil {
			return fmt.Errorf("%s: %w", step.title, err)
		}
	}

	counts := traffic.Stop()
	fmt.Printf("\n%d requests, %d failed.\n", counts.Total(), counts.Failed())
	if counts.Failed() > 0 {
		return fmt.Errorf("requests failed: %v", counts.Failures)
	}
	return nil
}
