package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/view"
)

// waitFlags are --wait and --timeout.
type waitFlags struct {
	on      bool
	timeout time.Duration
}

func (w *waitFlags) add(command *cobra.Command, usage string) {
	command.Flags().BoolVar(&w.on, "wait", false, usage)
	addTimeoutFlag(command, &w.timeout, 10*time.Minute)
}

func (w *waitFlags) check(command *cobra.Command) error {
	if !w.on && command.Flags().Changed("timeout") {
		return failure.Refuse("--timeout has no effect by itself: add --wait")
	}
	return checkTimeout(w.timeout)
}

func addTimeoutFlag(command *cobra.Command, timeout *time.Duration, preset time.Duration) {
	command.Flags().DurationVar(timeout, "timeout", preset, "How long to wait; 0 means without limit")
}

func checkTimeout(timeout time.Duration) error {
	if timeout < 0 {
		return failure.Refuse("--timeout is %v: use a duration such as 5m, or 0 for no limit", timeout)
	}
	return nil
}

func limited(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

// waitFor follows an application until a condition finds nothing pending, and tells the user what is.
// It returns the last state that it saw, even with an error.
func (e *env) waitFor(ctx context.Context, client *cluster.Client, a *view.App, timeout time.Duration,
	condition await.Condition,
) (*view.App, error) {
	return follow(ctx, client, a, timeout, func(a *view.App) (string, error) {
		pending, err := condition(a)
		if pending != "" {
			e.notes.Note("waiting", pending)
		}
		return pending, err
	})
}

// follow is waitFor without the running commentary, for waits that are over in a moment.
func follow(ctx context.Context, client *cluster.Client, a *view.App, timeout time.Duration,
	condition await.Condition,
) (*view.App, error) {
	ctx, cancel := limited(ctx, timeout)
	defer cancel()
	var pending string
	err := client.Follow(ctx, a, func(latest *view.App) (_ bool, err error) {
		a = latest
		pending, err = condition(a)
		return pending == "", err
	})
	return a, endOfWait(err, timeout, pending)
}

// endOfWait explains a timeout or an interrupt. It returns any other error, and nil, as they are.
func endOfWait(err error, timeout time.Duration, pending string) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return failure.New(failure.TimedOut, "gave up after %v, but the request stands: %s", timeout, pending)
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("stopped waiting, but the request stands: %w", err)
	}
	return err
}
