package plugin

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/release"
)

// receipt is the document for a command that was carried out.
type receipt struct {
	Verb    release.Verb `json:"verb"`
	Stack   string       `json:"stack"`
	Attempt int32        `json:"attempt"`
	Step    int32        `json:"step"`
	Force   bool         `json:"force,omitempty"`
}

// newCommands returns the verbs that steer a release. They differ only in the word that they write.
func (e *env) newCommands() []*cobra.Command {
	return []*cobra.Command{
		e.newCommand(release.Approve, "Approve the step that a release is at"),
		e.newCommand(release.Promote, "Skip the remaining steps, and give the candidate all traffic once it is ready"),
		e.newCommand(release.Pause, "Keep a release at its step"),
		e.newCommand(release.Resume, "Let a paused or overridden release go on"),
		e.newCommand(release.Abort, "End a release, and return the traffic to the stable Stack"),
		e.newCommand(release.Retry, "Release the version in the spec again, from the first step"),
		e.newCommand(release.Rollback, "Return to a Stack that was stable before"),
	}
}

func (e *env) newCommand(verb release.Verb, short string) *cobra.Command {
	var to string
	var force bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:               string(verb) + " STACKSET",
		Short:             short,
		Args:              stackSetAnd(0),
		ValidArgsFunction: e.completeStackSet,
		RunE: func(command *cobra.Command, args []string) (err error) {
			request := steer.Request{Verb: verb, ID: rand.Text()[:10], To: to, Force: force}
			if request.Attempt, err = givenCount(command, "attempt"); err != nil {
				return err
			}
			if request.Step, err = givenCount(command, "step"); err != nil {
				return err
			}
			// An unset variable in a pipeline must not pick the default.
			if to == "" && command.Flags().Changed("to") {
				return failure.Refuse("--to is empty: give a version, or leave the flag out for the previous one")
			}
			if err := checkTimeout(timeout); err != nil {
				return err
			}
			return e.command(command.Context(), args[0], request, timeout)
		},
	}
	command.Flags().Int32("attempt", 0, "Act only on this attempt. The default is the present one")
	command.Flags().Int32("step", 0, "Approve, promote or resume only at this step. The default is the present one")
	if verb == release.Rollback {
		command.Flags().StringVar(&to, "to", "",
			"The version or Stack to return to. The default is the one that served before")
		completeFlag(command, "to", e.completeVersion)
	}
	if verb == release.Abort || verb == release.Rollback {
		command.Flags().BoolVar(&force, "force", false, "Move all traffic at once, however few pods are ready to take it")
	}
	addTimeoutFlag(command, &timeout, time.Minute)
	e.addOutputFlag(command)
	return command
}

// givenCount returns nil for a flag that was left out.
func givenCount(command *cobra.Command, flag string) (*int32, error) {
	count, err := command.Flags().GetInt32(flag)
	switch {
	case err != nil || !command.Flags().Changed(flag):
		return nil, err
	case count < 0:
		return nil, failure.Refuse("--%s is %d: use the number that status shows", flag, count)
	}
	return &count, nil
}

func (e *env) command(ctx context.Context, name string, request steer.Request, timeout time.Duration) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	a, sent, err := client.Command(ctx, name, request)
	if err != nil {
		return err
	}
	if _, err := follow(ctx, client, a, timeout, await.Answer(sent)); err != nil {
		return err
	}
	text := fmt.Sprintf("%s: %s is accepted\n", sent.On.Name, sent.Verb)
	if sent.Verb == release.Rollback {
		text = fmt.Sprintf("the rollback to %s is accepted\n", sent.On.Name)
	}
	accepted := receipt{Verb: sent.Verb, Stack: sent.On.Name, Attempt: sent.Attempt, Step: sent.Step, Force: sent.Force}
	return show(e, accepted, text)
}
