package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/core/view"
)

// completionTimeout keeps an unreachable cluster from freezing the shell.
const completionTimeout = 5 * time.Second

// suggest offers those of the names from the cluster that go on from what was typed.
func (e *env) suggest(
	command *cobra.Command, typed string, names func(context.Context, *cluster.Client) ([]string, error),
) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	client, err := e.connect()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	found, err := names(ctx, client)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return startingWith(typed, found)
}

func startingWith(typed string, names []string) ([]string, cobra.ShellCompDirective) {
	matching := slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) })
	return matching, cobra.ShellCompDirectiveNoFileComp
}

// completeStackSet completes the first argument.
func (e *env) completeStackSet(
	command *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return e.suggest(command, typed, func(ctx context.Context, client *cluster.Client) ([]string, error) {
		return client.StackSetNames(ctx)
	})
}

func (e *env) completeTraffic(
	command *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return e.completeStackSet(command, args, typed)
	}
	pairs := args[1:]
	if len(pairs) > 0 && !strings.Contains(pairs[0], "=") {
		return nil, cobra.ShellCompDirectiveNoFileComp // A weight comes next.
	}
	names, directive := e.suggest(command, typed, func(ctx context.Context, client *cluster.Client) ([]string, error) {
		a, err := client.Get(ctx, args[0])
		if err != nil {
			return nil, err
		}
		return stackNames(a, pairs, typed), nil
	})
	if len(pairs) > 0 {
		for i := range names {
			names[i] += "="
		}
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return names, directive
}

// completeVersion completes a flag that names a Stack of the first argument.
func (e *env) completeVersion(
	command *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return e.completeTraffic(command, args[:1], typed)
}

// stackNames offers each Stack that has no pair yet, by its version unless what was typed rules that out.
func stackNames(a *view.App, pairs []string, typed string) (names []string) {
	for _, s := range a.Stacks {
		paired := slices.ContainsFunc(pairs, func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return a.FullName(name) == s.Name
		})
		switch version := a.Version(s.Name); {
		case paired || !s.Eligible():
		case strings.HasPrefix(version, typed):
			names = append(names, version)
		default:
			names = append(names, s.Name)
		}
	}
	return names
}

func (e *env) completeKubeFlags(root *cobra.Command) {
	completeFlag(root, "namespace",
		func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return e.suggest(command, typed, func(ctx context.Context, client *cluster.Client) ([]string, error) {
				return client.NamespaceNames(ctx)
			})
		})
	completeFlag(root, "context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		config, _ := e.kube.ToRawKubeConfigLoader().RawConfig() // Without one there is nothing to offer.
		return startingWith(typed, slices.Sorted(maps.Keys(config.Contexts)))
	})
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	utilruntime.Must(command.RegisterFlagCompletionFunc(flag, complete))
}
