package controller

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// DryRun prints what one pass over every owner would write if all writes were applied. It writes and measures nothing.
func DryRun(ctx context.Context, config Config, out io.Writer) error {
	source := snapshot.NewListed(config.scope())
	owners, err := source.Tick(ctx)
	if err != nil {
		return err
	}
	containers := make([]*model.Container, len(owners))
	for i, owner := range owners {
		if containers[i], err = source.Container(owner, &snapshot.Barrier{}); err != nil {
			return err
		}
	}
	slices.SortFunc(containers, func(a, b *model.Container) int {
		return cmp.Or(cmp.Compare(a.Owner.GetNamespace(), b.Owner.GetNamespace()), cmp.Compare(a.Owner.GetName(), b.Owner.GetName()),
			cmp.Compare(model.KindOf(a.Owner), model.KindOf(b.Owner)))
	})
	writer := Pretender{Now: time.Now()}
	var text strings.Builder
	var experiments, statuses int
	for _, c := range containers {
		if c.Standalone() {
			experiments++
		}
		before := len(writer.Writes)
		result := Pass(ctx, c, &writer, time.Now)
		for _, w := range writer.Writes[before:] {
			fmt.Fprintf(&text, "%s %s\n%s\n", w.Verb, w.Key(), diff(&w))
			if w.Verb == change.UpdateStatus {
				statuses++
			}
		}
		for _, event := range result.Events {
			if event.Warning {
				fmt.Fprintf(&text, "warning %s: %s\n\n", model.KeyOf(event.Subject), event.Message)
			}
		}
	}
	planned := fmt.Sprintf("%d StackSets", len(containers)-experiments)
	if experiments > 0 {
		planned += fmt.Sprintf(", %d free-standing experiments", experiments)
	}
	_, err = fmt.Fprintf(out, "%s%s, %d writes, of which %d are statuses\n", text.String(), planned, len(writer.Writes), statuses)
	return err
}

// Pretender is a Writer that sends nothing, and answers as a server with no defaults and no webhooks would.
type Pretender struct {
	// Now is when objects are created.
	Now time.Time
	// Writes is all that it was given, in order.
	Writes []change.Write
	// Stored has what each of them would have left, which is nil for a deletion.
	Stored []model.Object

	created int
}

// Apply implements Writer.
func (p *Pretender) Apply(_ context.Context, writes []change.Write) []change.Outcome {
	outcomes := make([]change.Outcome, len(writes))
	for i, w := range writes {
		stored := w.Want
		if w.Verb == change.Create || w.Verb == change.Update {
			stored = p.Store(w.Live, w.Want)
		}
		p.Writes, p.Stored = append(p.Writes, w), append(p.Stored, stored)
		outcomes[i] = change.Outcome{Result: change.Applied, Object: stored, At: p.Now}
	}
	return outcomes
}

// Store returns a copy of want with the metadata that a server would give it. Live is nil for a new object.
func (p *Pretender) Store(live, want model.Object) model.Object {
	stored, _ := want.DeepCopyObject().(model.Object)
	if live == nil {
		p.created++
		stored.SetUID(types.UID(fmt.Sprintf("dry-run-%d", p.created)))
		stored.SetCreationTimestamp(metav1.NewTime(p.Now.Truncate(time.Second)))
		stored.SetGeneration(1)
	} else if !reflect.DeepEqual(tree(live)["spec"], tree(want)["spec"]) {
		// A workload's status is then out of date, so its old pods do not pass for ready ones.
		stored.SetGeneration(live.GetGeneration() + 1)
	}
	return stored
}
