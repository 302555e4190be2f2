package plugin

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/core/view"
)

const clearScreen = "\x1b[H\x1b[2J"

func (e *env) newStatus() *cobra.Command {
	var watch bool
	command := &cobra.Command{
		Use: "status STACKSET",
		Short: "Show the Stacks of a StackSet, their traffic and groups, the steps and analyses of its " +
			"release, and what they wait for",
		Args:              stackSetAnd(0),
		ValidArgsFunction: e.completeStackSet,
		RunE: func(command *cobra.Command, args []string) error {
			return e.status(command.Context(), args[0], watch)
		},
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "Show every change, until interrupted")
	e.addOutputFlag(command)
	return command
}

func (e *env) status(ctx context.Context, name string, watch bool) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	client = client.WithExperiments().WithPods().WithReferent()
	a, err := client.Get(ctx, name)
	if err != nil {
		return err
	}
	palette := display.Palette(printers.AllowsColorOutput(e.out))
	redraw := watch && e.format == "" && printers.IsTerminal(e.out) && os.Getenv("TERM") != "dumb"
	var shown string
	err = client.Follow(ctx, a, func(a *view.App) (bool, error) {
		summary := a.Summary()
		frame, err := render(e, summary, display.Tree(summary, palette))
		if err != nil || frame == shown {
			return false, err
		}
		var separator string
		if redraw {
			separator = clearScreen
		} else if shown != "" && e.format == "" {
			separator = "\n"
		}
		shown = frame
		_, err = io.WriteString(e.out, separator+frame)
		return !watch, err
	})
	if errors.Is(err, context.Canceled) {
		return nil // An interrupt is how a watch is meant to end.
	}
	return err
}
