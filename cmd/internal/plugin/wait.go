package plugin

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/change"
)

func (e *env) newWait() *cobra.Command {
	var version string
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "wait STACKSET [--version VERSION]",
		Short: "Wait until a version is stable, or can no longer become so",
		Long: `Wait until a version is stable, or can no longer become so.

With spec.workloadRef, the default is the version of the workload's present pod template.
The exit code is 0 if it is stable, 3 if its release is stalled, 4 after the timeout,
5 if another version superseded it, and 6 if it was aborted or rolled back.`,
		Args:              stackSetAnd(0),
		ValidArgsFunction: e.completeStackSet,
		RunE: func(command *cobra.Command, args []string) error {
			// An unset variable in a pipeline must not pick the default.
			if version == "" && command.Flags().Changed("version") {
				return failure.Refuse("--version is empty: give the version to wait for")
			}
			if err := checkTimeout(timeout); err != nil {
				return err
			}
			return e.wait(command.Context(), args[0], version, timeout)
		},
	}
	command.Flags().StringVar(&version, "version", "", "The version, or the full name of a Stack")
	completeFlag(command, "version", e.completeVersion)
	addTimeoutFlag(command, &timeout, time.Hour)
	e.addOutputFlag(command)
	return command
}

func (e *env) wait(ctx context.Context, name, version string, timeout time.Duration) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	client = client.WithReferent()
	a, err := client.Get(ctx, name)
	if err != nil {
		return err
	}
	if version == "" && a.Referent == nil {
		return failure.Refuse("--version is missing: give the version to wait for")
	}
	wait := &await.Version{Name: version, Now: time.Now}
	var text string
	if a, err = e.waitFor(ctx, client, a, timeout, wait.Progress); err == nil {
		text = change.Plain(wait.Stack) + " is stable\n"
	}
	return errors.Join(err, show(e, a.Summary(), text))
}
