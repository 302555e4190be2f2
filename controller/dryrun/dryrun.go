// Package dryrun shows what the controller would write, and writes nothing. It has the daemon's dry run,
// a client that stands in for the API server, and the printer of diffs.
package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/controller/inspect"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Run prints what one pass over every owner in a scope would write if all writes were applied.
// It measures nothing, and sends no notification.
func Run(
	ctx context.Context, scope snapshot.Scope, pods inspect.Lister, receivers model.Receivers, out io.Writer,
) error {
	containers, err := readContainers(ctx, scope)
	if err != nil {
		return err
	}
	client := &Client{Now: time.Now()}
	var text strings.Builder
	for _, container := range containers {
		// Nobody looks why pods are not ready, and what the statuses say of that is left as it is.
		container.Pods.Expected = true
		container.Receivers = receivers
		container.Listed = controller.ListPods(ctx, pods, container)
		earlier := len(client.Writes)
		result := controller.Pass(ctx, container, client, time.Now)
		for _, w := range client.Writes[earlier:] {
			fmt.Fprintf(&text, "%s %s\n%s\n", w.Verb, w.Key(), DiffWrite(&w))
		}
		for _, event := range result.Events {
			if event.Warning {
				fmt.Fprintf(&text, "warning %s: %s\n\n", model.KeyOf(event.Subject), event.Message)
			}
		}
	}
	_, err = fmt.Fprintln(out, text.String()+summary(containers, client.Writes))
	return err
}

// readContainers lists a scope once, and returns its containers by namespace, name and kind.
func readContainers(ctx context.Context, scope snapshot.Scope) ([]*model.Container, error) {
	source := snapshot.NewListed(scope)
	owners, err := source.Tick(ctx)
	if err != nil {
		return nil, err
	}
	containers := make([]*model.Container, len(owners))
	for i, owner := range owners {
		containers[i], err = source.Container(owner, &snapshot.Barrier{})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(containers, func(a, b *model.Container) int {
		return cmp.Or(
			cmp.Compare(a.Owner.GetNamespace(), b.Owner.GetNamespace()),
			cmp.Compare(a.Owner.GetName(), b.Owner.GetName()),
			cmp.Compare(model.KindOf(a.Owner), model.KindOf(b.Owner)),
		)
	})
	return containers, nil
}

// summary counts what was planned and what would be written.
func summary(containers []*model.Container, writes []change.Write) string {
	var experiments, statuses int
	for _, container := range containers {
		if container.Standalone() {
			experiments++
		}
	}
	for i := range writes {
		if writes[i].Verb == change.UpdateStatus {
			statuses++
		}
	}
	planned := fmt.Sprintf("%d StackSets", len(containers)-experiments)
	if experiments > 0 {
		planned += fmt.Sprintf(", %d free-standing experiments", experiments)
	}
	return fmt.Sprintf("%s, %d writes, of which %d are statuses", planned, len(writes), statuses)
}
