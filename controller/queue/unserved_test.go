package queue

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/snapshot"
)

func TestAnUnservedEditPassesOnItsUrgencyOnce(t *testing.T) {
	for name, changeComesFirst := range map[string]bool{"the change is pending": true, "it comes later": false} {
		t.Run(name, func(t *testing.T) {
			withQueue(t, 1, func(q dispatched) {
				q.put(snapshot.Edited, "edited")
				turn := q.requireStarted("edited")[0]
				q.put(snapshot.Changed, "first", "second")
				turn.Unserved = true

				if changeComesFirst {
					q.put(snapshot.Changed, "edited")
					q.followedBy(turn, "edited", "first", "second")
				} else {
					q.done(turn)
					running := q.requireStarted("first")[0]
					q.put(snapshot.Changed, "edited")
					q.followedBy(running, "edited", "second")
				}

				if len(q.owed) > 0 {
					t.Errorf("%v are still owed a turn", q.owed)
				}
			})
		})
	}
}

func TestOnlyAnEditOfItsOwnerOvertakesAPass(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Edited, "running")
		turn := q.requireStarted("running")[0]
		q.put(snapshot.Edited, "other")
		q.put(snapshot.Changed, "running")
		before := q.EditWaits(turn.Owner)
		q.put(snapshot.Edited, "running")
		if after := q.EditWaits(turn.Owner); before || !after {
			t.Errorf("an edit waits: %t before it was made, and %t after", before, after)
		}
	})
}
