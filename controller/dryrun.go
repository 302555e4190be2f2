package controller

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/world"
)

// DryRun prints what one pass over every owner would write if all writes were applied. It writes and measures nothing.
func DryRun(ctx context.Context, config Config, out io.Writer) error {
	source := snapshot.NewListed(config.scope())
	owners, err := source.Tick(ctx)
	if err != nil {
		return err
	}
	containers := make([]*world.Container, len(owners))
	for i, owner := range owners {
		if containers[i], err = source.Container(owner, &snapshot.Barrier{}); err != nil {
			return err
		}
	}
	slices.SortFunc(containers, func(a, b *world.Container) int {
		return cmp.Or(cmp.Compare(a.Owner.GetNamespace(), b.Owner.GetNamespace()), cmp.Compare(a.Owner.GetName(), b.Owner.GetName()),
			cmp.Compare(world.KindOf(a.Owner), world.KindOf(b.Owner)))
	})
	var writer pretender
	var experiments int
	for _, c := range containers {
		if c.Standalone() {
			experiments++
		}
		for _, event := range Pass(ctx, c, &writer, time.Now).Events {
			if event.Warning {
				fmt.Fprintf(&writer.text, "warning %s: %s\n\n", world.KeyOf(event.Subject), event.Message)
			}
		}
	}
	planned := fmt.Sprintf("%d StackSets", len(containers)-experiments)
	if experiments > 0 {
		planned += fmt.Sprintf(", %d free-standing experiments", experiments)
	}
	_, err = fmt.Fprintf(out, "%s%s, %d writes, of which %d are statuses\n", writer.text.String(), planned, writer.writes, writer.statuses)
	return err
}

// pretender describes each write, and answers as a server with no defaults and no webhooks would.
type pretender struct {
	text             strings.Builder
	writes, statuses int
}

func (p *pretender) Apply(_ context.Context, writes []change.Write) []change.Outcome {
	outcomes := make([]change.Outcome, len(writes))
	for i := range writes {
		w := &writes[i]
		fmt.Fprintf(&p.text, "%s %s\n%s\n", w.Verb, w.Key(), diff(w))
		p.writes++
		outcomes[i] = change.Outcome{Result: change.Applied, Object: w.Want}
		switch w.Verb {
		case change.UpdateStatus:
			p.statuses++
		case change.Create:
			created, _ := w.Want.DeepCopyObject().(world.Object)
			created.SetUID(types.UID(fmt.Sprintf("dry-run-%d", p.writes)))
			created.SetGeneration(1)
			outcomes[i].Object = created
		default:
		}
	}
	return outcomes
}
