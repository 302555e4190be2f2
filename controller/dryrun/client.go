package dryrun

import (
	"context"
	"fmt"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Client is a controller.Writer that sends nothing. It answers as a server with no defaults and no webhooks would.
type Client struct {
	// Now is the time at which all its writes are made.
	Now time.Time
	// Writes is all that it was given, in order.
	Writes []change.Write
	// Stored has what each of them would have left, which is nil for a deletion.
	Stored []model.Object

	created int
}

// Apply implements controller.Writer.
func (c *Client) Apply(_ context.Context, writes []change.Write) []change.Outcome {
	outcomes := make([]change.Outcome, len(writes))
	for i, w := range writes {
		stored := w.Want
		if w.Verb == change.Create || w.Verb == change.Update {
			stored = c.Store(w.Live, w.Want)
		}
		c.Writes = append(c.Writes, w)
		c.Stored = append(c.Stored, stored)
		outcomes[i] = change.Outcome{Result: change.Applied, Object: stored, At: c.Now}
	}
	return outcomes
}

// Store returns a copy of want with the metadata that a server would give it. Live is nil for a new object.
func (c *Client) Store(live, want model.Object) model.Object {
	stored, _ := want.DeepCopyObject().(model.Object)
	if live == nil {
		c.created++
		stored.SetUID(types.UID(fmt.Sprintf("dry-run-%d", c.created)))
		stored.SetCreationTimestamp(metav1.NewTime(c.Now.Truncate(time.Second)))
		stored.SetGeneration(1)
	} else if !reflect.DeepEqual(asTree(live)["spec"], asTree(want)["spec"]) {
		// A workload's status is then out of date, so its old pods do not pass for ready ones.
		stored.SetGeneration(live.GetGeneration() + 1)
	}
	return stored
}
