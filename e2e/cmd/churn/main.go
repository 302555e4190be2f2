// Command churn creates, switches and deletes StackSets, and fails unless the controller's size ends flat.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/stackshift-io/stackshift/e2e/bench/churn"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

func main() {
	o := churn.Options{Progress: os.Stderr}
	flag.StringVar(&o.Binary, "binary", "", "controller to run (default: built from this checkout)")
	flag.DurationVar(&o.Duration, "duration", 10*time.Minute, "length of the run")
	flag.DurationVar(&o.Pace, "pace", 6*time.Second, "least time from one round to the next")
	flag.Parse()

	sandbox.LogTo(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o churn.Options) (err error) {
	if o.Pace <= 0 {
		return fmt.Errorf("--pace is %s: give a positive duration, such as 6s", o.Pace)
	}
	cluster, err := sandbox.Start(ctx, sandbox.Options{APIServerOnly: true, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	samples, err := churn.Run(ctx, cluster, o)
	if err != nil {
		return err
	}
	fmt.Printf("Medians of %d rounds\nMiddle third: %s\nLast third:   %s\n", len(samples), samples.Middle(), samples.End())
	return samples.Growth()
}
