package controller

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// overtakenWriter is overtaken before its first write, and counts the writes that it is made to send all the same.
type overtakenWriter struct{ sent int }

func (w *overtakenWriter) Apply(_ context.Context, writes []change.Write) []change.Outcome {
	w.sent += len(writes)
	outcomes := make([]change.Outcome, len(writes))
	for i := range writes {
		outcomes[i] = change.Outcome{Result: change.Applied, Object: writes[i].Want}
	}
	return outcomes
}

func (*overtakenWriter) ApplyUnlessOvertaken(_ context.Context, writes []change.Write) ([]change.Outcome, bool) {
	return slices.Repeat([]change.Outcome{{Result: change.Skipped}}, len(writes)), true
}

func TestOnlyAPassThatNobodyWaitsForIsOvertaken(t *testing.T) {
	for name, c := range map[string]struct {
		edit      func(*v1.StackSet)
		overtaken bool
	}{
		"statuses": {func(*v1.StackSet) {}, true},
		"a switch": {func(set *v1.StackSet) {
			set.Spec.Traffic = []v1.DesiredTraffic{{StackName: "app-v2", Weight: 100}}
		}, false},
		"the record of a release": {func(set *v1.StackSet) { set.Spec.Release = &v1.Release{} }, false},
	} {
		a := fixtures.NewApp(fixtures.Version{Pods: 1}, fixtures.Version{Pods: 1})
		a.Set.Status.Traffic[0].Weight = 100
		c.edit(a.Set)
		writer := &overtakenWriter{}
		result := Pass(t.Context(), a.Container(), writer, func() time.Time { return fixtures.Now })
		fixtures.Expect(t, name+": overtaken, without writes, and failed",
			[3]bool{result.Overtaken, writer.sent == 0, result.Failed}, [3]bool{c.overtaken, c.overtaken, false})
	}
}
