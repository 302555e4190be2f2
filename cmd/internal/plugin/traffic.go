package plugin

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	"github.com/stackshift-io/stackshift/cmd/internal/display"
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

func parseAssignments(args []string) ([]app.Assignment, error) {
	if len(args) == 2 && !strings.Contains(args[0]+args[1], "=") {
		args = []string{args[0] + "=" + args[1]}
	}
	assignments := make([]app.Assignment, len(args))
	for i, arg := range args {
		stack, text, paired := strings.Cut(arg, "=")
		if !paired || stack == "" {
			return nil, app.Refuse("%q is not a Stack with a weight: write STACK WEIGHT for one, or STACK=WEIGHT for each of several", arg)
		}
		weight, err := app.ParseWeight(text)
		if err != nil {
			return nil, err
		}
		assignments[i] = app.Assignment{Stack: stack, Weight: weight}
	}
	return assignments, nil
}

func (e *env) traffic(ctx context.Context, name string, assignments []app.Assignment, wait waitFlags) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	var a *app.App
	if len(assignments) == 0 {
		a, err = client.Get(ctx, name)
	} else {
		a, err = client.SetTraffic(ctx, name, func(a *app.App) (app.Shares, error) {
			named := make([]app.Assignment, len(assignments))
			for i, assignment := range assignments {
				named[i] = app.Assignment{Stack: a.FullName(assignment.Stack), Weight: assignment.Weight}
			}
			return a.ShiftExactly(named)
		})
	}
	if err != nil {
		return err
	}
	if wait.on {
		var goal app.Goal
		if len(assignments) > 0 {
			goal = a.Goal()
		}
		a, err = e.await(ctx, client, a, wait.timeout, func(a *app.App) (string, error) { return a.Progress(goal) })
	}
	// A wait that failed still shows how far the switch has come.
	summary := a.Summary()
	desired := make(app.Shares, len(summary.Stacks))
	for i, s := range summary.Stacks {
		desired[i] = s.DesiredWeight
	}
	if note := display.ArmsNote(summary); note != "" && e.format == "" {
		e.notes.Note("note", note)
	}
	return errors.Join(err, show(e, summary, display.Weights(a, desired)))
}
