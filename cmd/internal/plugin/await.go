package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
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
		return app.Refuse("--timeout has no effect by itself: add --wait")
	}
	return checkTimeout(w.timeout)
}

func addTimeoutFlag(command *cobra.Command, timeout *time.Duration, preset time.Duration) {
	command.Flags().DurationVar(timeout, "timeout", preset, "How long to wait; 0 means without limit")
}

func checkTimeout(timeout time.Duration) error {
	if timeout < 0 {
		return app.Refuse("--timeout is %v: use a duration such as 5m, or 0 for no limit", timeout)
	}
	return nil
}

func limited(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

// await follows an application until progress finds nothing pending, and tells the user what is.
// It returns the last state that it saw, even with an error.
func (e *env) await(ctx context.Context, client *cluster.Client, a *app.App, timeout time.Duration,
	progress func(*app.App) (pending string, err error),
) (*app.App, error) {
	return follow(ctx, client, a, timeout, func(a *app.App) (string, error) {
		pending, err := progress(a)
		if pending != "" {
			e.notes.Note("waiting", pending)
		}
		return pending, err
	})
}

// follow is await without the running commentary, for waits that are over in a moment.
func follow(ctx context.Context, client *cluster.Client, a *app.App, timeout time.Duration,
	progress func(*app.App) (pending string, err error),
) (*app.App, error) {
	ctx, cancel := limited(ctx, timeout)
	defer cancel()
	var pending string
	err := client.Follow(ctx, a, func(latest *app.App) (_ bool, err error) {
		a = latest
		pending, err = progress(a)
		return pending == "", err
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = app.Fail(app.TimedOut, "gave up after %v, but the request stands: %s", timeout, pending)
	case errors.Is(err, context.Canceled):
		err = fmt.Errorf("stopped waiting, but the request stands: %w", err)
	}
	return a, err
}
