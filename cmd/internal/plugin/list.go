package plugin

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/cmd/internal/display"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/view"
)

func (e *env) newList() *cobra.Command {
	var everywhere bool
	var selector string
	command := &cobra.Command{
		Use:               "list",
		Aliases:           []string{"ls"},
		Short:             "List StackSets with their traffic and state",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			return e.list(command.Context(), everywhere, selector)
		},
	}
	command.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "List the StackSets of every namespace")
	command.Flags().StringVarP(
		&selector, "selector", "l", "", "List only the StackSets whose labels match, such as team=shop",
	)
	e.addOutputFlag(command)
	return command
}

func (e *env) list(ctx context.Context, everywhere bool, selector string) error {
	if _, err := labels.Parse(selector); err != nil {
		return failure.Refuse("--selector is %q: use the form key=value,other!=value: %v", selector, err)
	}
	client, err := e.connect()
	if err != nil {
		return err
	}
	namespace, place := client.Namespace(), "namespace "+client.Namespace()
	if everywhere {
		namespace, place = metav1.NamespaceAll, "any namespace"
	}
	apps, err := client.List(ctx, namespace, selector)
	if err != nil {
		return err
	}
	if len(apps) == 0 && e.format == "" {
		e.notes.Note("note", "found no StackSets in "+place)
		return nil
	}
	summaries := make([]view.Summary, len(apps))
	for i, a := range apps {
		summaries[i] = a.Summary()
	}
	return show(e, map[string][]view.Summary{"items": summaries}, display.List(summaries, everywhere, time.Now()))
}
