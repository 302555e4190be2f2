package plugin

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
)

func (e *env) newRestart() *cobra.Command {
	var force bool
	var wait waitFlags
	command := &cobra.Command{
		Use:   "restart STACKSET [STACK...]",
		Short: "Replace the pods of Stacks by a rolling update, with no new version",
		Long: `Replace the pods of Stacks by a rolling update, with no new version.
STACK is a version or the full name of a Stack. The default is every Stack that has pods.`,
		Example: `  kubectl stackset restart my-app --wait
  kubectl stackset restart my-app v2`,
		Args:              stackSetAnd(math.MaxInt),
		ValidArgsFunction: e.completeRestart,
		RunE: func(command *cobra.Command, args []string) error {
			if err := wait.check(command); err != nil {
				return err
			}
			return e.restart(command.Context(), args[0], args[1:], force, wait)
		},
	}
	command.Flags().BoolVar(&force, "force", false, "Restart even if too few pods would be left, or some would stay")
	wait.add(command, "Wait until all pods are new and ready")
	e.addOutputFlag(command)
	return command
}

func (e *env) completeRestart(
	command *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	names, directive := e.completeTraffic(command, args[:min(len(args), 1)], typed)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), directive
}

func (e *env) restart(ctx context.Context, name string, stacks []string, force bool, wait waitFlags) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	a, err := client.Get(ctx, name)
	if err != nil {
		return err
	}
	restart, err := steer.NewRestart(a, stacks, force, time.Now())
	if err != nil {
		return err
	}
	for _, risk := range restart.Risks {
		e.notes.Warn(risk)
	}
	if err := client.Restart(ctx, a, restart); err != nil {
		return err
	}
	outcome := ": the restart is asked for\n"
	if wait.on {
		if _, err := e.waitFor(ctx, client, a, wait.timeout, await.Restart(restart)); err != nil {
			return err
		}
		outcome = ": restarted\n"
	}
	return show(e, restart, strings.Join(restart.Stacks, outcome)+outcome)
}
