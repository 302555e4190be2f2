package plugin

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
)

func (e *env) newHistory() *cobra.Command {
	command := &cobra.Command{
		Use:               "history STACKSET",
		Short:             "Show what became of each version's release",
		Args:              stackSetAnd(0),
		ValidArgsFunction: e.completeStackSet,
		RunE: func(command *cobra.Command, args []string) error {
			return e.history(command.Context(), args[0])
		},
	}
	e.addOutputFlag(command)
	return command
}

func (e *env) history(ctx context.Context, name string) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	a, err := client.Get(ctx, name)
	if err != nil {
		return err
	}
	if a.Set.Spec.Release == nil && a.Set.Status.Release == nil {
		return steer.ErrNoRelease(a)
	}
	entries := a.History()
	return show(e, map[string][]view.HistoryEntry{"items": entries}, display.History(entries))
}
