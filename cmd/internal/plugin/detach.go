package plugin

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (e *env) newDetach() *cobra.Command {
	var dryRun bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "detach STACKSET",
		Short: "Give a referenced workload back and remove its StackSet, with no request lost",
		Long: `Give a referenced workload back and remove its StackSet, with no request lost.
The routes stay, and so does the Service behind them. After an interruption, run it again.`,
		Args:              stackSetAnd(0),
		ValidArgsFunction: e.completeStackSet,
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkTimeout(timeout); err != nil {
				return err
			}
			return e.detach(command.Context(), args[0], dryRun, timeout)
		},
	}
	addDryRunFlag(command, &dryRun)
	addTimeoutFlag(command, &timeout, 5*time.Minute)
	e.addOutputFlag(command)
	return command
}

func (e *env) detach(ctx context.Context, name string, dryRun bool, timeout time.Duration) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	client = client.WithReferent()
	a, err := client.Get(ctx, name)
	if err != nil {
		return err
	}
	if err := steer.CheckDetach(a); err != nil {
		return err
	}
	waiting, cancel := limited(ctx, timeout)
	defer cancel()
	if !dryRun {
		if a, err = e.waitFor(waiting, client, a, timeout, letGo(ctx, client)); err != nil {
			return err
		}
	}
	parts, err := client.Parts(ctx, name)
	if err != nil {
		return err
	}
	detach := steer.NewDetach(a, parts)
	if !dryRun {
		if err := client.Remove(ctx, detach.Removals); err != nil {
			return err
		}
		const pending = "the StackSet is not gone yet, or the Service that it took over is not given back"
		if err := client.AwaitRemoval(waiting, a.Set); err != nil {
			return endOfWait(err, timeout, pending)
		}
		detach.Detached = true
	}
	defer e.adviseOnGit(a)
	return show(e, detach, display.Detach(&detach))
}

// letGo returns the Condition that a workload is given back. It takes the label off as soon as that is safe.
func letGo(ctx context.Context, client *cluster.Client) await.Condition {
	var optedOut bool
	return func(a *view.App) (pending string, err error) {
		if pending, err = await.Detachable(a); pending != "" || err != nil {
			return pending, err
		}
		switch {
		case a.OptedIn() && optedOut:
			return "", failure.New(failure.Superseded, "the label %s of %s is back: remove it from Git first",
				v1.LabelReleasedBy, a.Reference())
		case a.OptedIn():
			optedOut, err = client.OptOut(ctx, a)
			return "the label of " + a.Reference() + " is being taken off", err
		}
		belongings, err := client.Belongings(ctx, a.Set.Name)
		return await.GivenBack(a, belongings), err
	}
}

func (e *env) adviseOnGit(a *view.App) {
	e.notes.Note("note", "remove the StackSet and the label "+v1.LabelReleasedBy+" from Git too, "+
		"or the next sync brings them back")
	if a.Set.Spec.Service != nil {
		e.notes.Note("note", "give the Service of spec.service a manifest with its selector")
	}
}
