package plugin

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/await"
	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
)

type handbackFlags struct {
	all, everywhere, dryRun bool
	timeout                 time.Duration
}

func (e *env) newHandback() *cobra.Command {
	var flags handbackFlags
	command := &cobra.Command{
		Use:   "handback (STACKSET | --all | -A)",
		Short: "End releases at their present weights, and list what stackset-controller could not run",
		Args: func(command *cobra.Command, args []string) error {
			if (len(args) > 0) == (flags.all || flags.everywhere) {
				return errors.New("give exactly one of a StackSet, --all and -A")
			}
			if len(args) == 0 {
				return nil
			}
			return stackSetAnd(0)(command, args)
		},
		ValidArgsFunction: e.completeStackSet,
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkTimeout(flags.timeout); err != nil {
				return err
			}
			return e.handback(command.Context(), args, flags)
		},
	}
	command.Flags().BoolVar(&flags.all, "all", false, "Take every StackSet of the namespace")
	command.Flags().BoolVarP(&flags.everywhere, "all-namespaces", "A", false, "Take every StackSet of every namespace")
	addDryRunFlag(command, &flags.dryRun)
	addTimeoutFlag(command, &flags.timeout, 2*time.Minute)
	e.addOutputFlag(command)
	return command
}

func (e *env) handback(ctx context.Context, args []string, flags handbackFlags) error {
	client, err := e.connect()
	if err != nil {
		return err
	}
	apps, err := flags.choose(ctx, client, args)
	if err != nil {
		return err
	}
	handbacks := make([]steer.Handback, len(apps))
	for i, a := range apps {
		handbacks[i] = steer.NewHandback(a)
	}
	if !flags.dryRun {
		err = errors.Join(endReleases(ctx, client, handbacks), confirmEnds(ctx, client, handbacks, flags.timeout))
	}
	text := display.Handbacks(handbacks, flags.everywhere)
	err = errors.Join(err, show(e, map[string][]steer.Handback{"items": handbacks}, text))
	ends := func(h steer.Handback) bool { return h.Release != steer.NoRelease && h.Release != steer.ReleaseKept }
	if slices.ContainsFunc(handbacks, ends) {
		e.notes.Note("note", "remove spec.release from Git too, and update or remove spec.traffic there, or the next "+
			"sync undoes the handback")
	}
	return err
}

func (f handbackFlags) choose(ctx context.Context, client *cluster.Client, args []string) ([]*view.App, error) {
	switch {
	case f.everywhere:
		return client.List(ctx, metav1.NamespaceAll, "")
	case f.all:
		return client.List(ctx, client.Namespace(), "")
	}
	a, err := client.Get(ctx, args[0])
	return []*view.App{a}, err
}

// endReleases goes on after a failure, so that one StackSet holds up no other.
func endReleases(ctx context.Context, client *cluster.Client, handbacks []steer.Handback) (failures error) {
	for i, h := range handbacks {
		if h.Release != steer.ReleasePresent {
			continue
		}
		ended, err := client.In(h.Namespace).EndRelease(ctx, h.Name)
		if ctx.Err() != nil {
			return errors.Join(failures, ctx.Err())
		}
		if failures = errors.Join(failures, err); err == nil {
			handbacks[i] = ended
		}
	}
	return failures
}

// confirmEnds has one timeout for all. After it, each of the rest is still read once.
func confirmEnds(
	ctx context.Context, client *cluster.Client, handbacks []steer.Handback, timeout time.Duration,
) (failures error) {
	waiting, cancel := limited(ctx, timeout)
	defer cancel()
	for i, h := range handbacks {
		if h.Release != steer.ReleaseEnding {
			continue
		}
		there := client.In(h.Namespace)
		a, err := there.Get(ctx, h.Name)
		if err == nil {
			_, err = follow(waiting, there, a, timeout, await.EndOfRelease)
		}
		if failures = errors.Join(failures, err); err == nil {
			handbacks[i].Release = steer.ReleaseEnded
		} else if ctx.Err() != nil {
			break
		}
	}
	return failures
}
