package plugin

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
)

func (e *env) newTraffic() *cobra.Command {
	var wait waitFlags
	command := &cobra.Command{
		Use:   "traffic STACKSET [STACK WEIGHT | STACK=WEIGHT...]",
		Short: "Show or set the traffic weights of a StackSet",
		Long: `Show or set the traffic weights of a StackSet.

STACK is a version or the full name of a Stack. WEIGHT is a percentage.
The Stacks that are not named share the rest in the proportions that they had.
With spec.release, setting a weight overrides the release and pauses it until resume.`,
		Example: `  kubectl stackset traffic my-app v2 30 --wait
  kubectl stackset traffic my-app v1=50 v2=50`,
		Args:              stackSetAnd(math.MaxInt),
		ValidArgsFunction: e.completeTraffic,
		RunE: func(command *cobra.Command, args []string) error {
			assignments, err := parseAssignments(args[1:])
			if err != nil {
				return err
			}
			if err := wait.check(command); err != nil {
				return err
			}
			return e.traffic(command.Context(), args[0], assignments, wait)
		},
	}
	wait.add(command, "Wait until the routes carry the weights")
	e.addOutputFlag(command)
	return command
}

func parseAssignments(args []string) ([]steer.Assignment, error) {
	if len(args) == 2 && !strings.Contains(args[0]+args[1], "=") {
		args = []string{args[0] + "=" + args[1]}
	}
	assignments := make([]steer.Assignment, len(args))
	for i, arg := range args {
		stack, text, paired := strings.Cut(arg, "=")
		if !paired || stack == "" {
			return nil, failure.Refuse(
				"%q is not a Stack with a weight: write STACK WEIGHT for one, or STACK=WEIGHT for each of several", arg,
			)
		}
		weight, err := steer.ParseWeight(text)
		if err != nil {
			return nil, err
		}
		assignments[i] = steer.Assignment{Stack: stack, Weight: weight}
	}
	return assignments, nil
}

func (e *env) traffic(ctx context.Context, name string, assignments []steer.Assignment, wait waitFlags) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	var a *view.App
	if len(assignments) == 0 {
		a, err = client.Get(ctx, name)
	} else {
		a, err = client.SetTraffic(ctx, name, func(a *view.App) (view.Shares, error) {
			named := make([]steer.Assignment, len(assignments))
			for i, assignment := range assignments {
				named[i] = steer.Assignment{Stack: a.FullName(assignment.Stack), Weight: assignment.Weight}
			}
			return steer.ShiftExactly(a, named)
		})
	}
	if err != nil {
		return err
	}
	if wait.on {
		var weights await.Weights
		if len(assignments) > 0 {
			weights = await.DesiredWeights(a)
		}
		a, err = e.waitFor(ctx, client, a, wait.timeout, await.Switch(weights))
	}
	// A wait that failed still shows how far the switch has come.
	summary := a.Summary()
	desired := make(view.Shares, len(summary.Stacks))
	for i, s := range summary.Stacks {
		desired[i] = s.DesiredWeight
	}
	if note := display.ArmsNote(summary); note != "" && e.format == "" {
		e.notes.Note("note", note)
	}
	return errors.Join(err, show(e, summary, display.Weights(a, desired)))
}
