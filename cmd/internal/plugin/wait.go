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
	command.Flags().DurationVar(&w.timeout, "timeout", 10*time.Minute, "How long to wait; 0 means without limit")
}

func (w *waitFlags) check(command *cobra.Command) error {
	switch {
	case w.timeout < 0:
		return app.Refuse("--timeout is %v: use a duration such as 5m, or 0 for no limit", w.timeout)
	case !w.on && command.Flags().Changed("timeout"):
		return app.Refuse("--timeout has no effect by itself: add --wait")
	}
	return nil
}

// await follows an application until progress finds nothing pending, and tells the user what is.
// It returns the last state that it saw, even with an error.
func (e *env) await(ctx context.Context, client *cluster.Client, a *app.App, timeout time.Duration,
	progress func(*app.App) (pending string, err error),
) (*app.App, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var pending string
	err := client.Follow(ctx, a, func(latest *app.App) (_ bool, err error) {
		a = latest
		if pending, err = progress(a); pending != "" {
			e.notes.Note("waiting", pending)
		}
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
