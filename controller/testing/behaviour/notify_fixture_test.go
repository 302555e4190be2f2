package behaviour_test

import (
	"fmt"
	"strings"
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// unknownStack stalls a StackSet without a release, and knownStack mends it.
var unknownStack, knownStack = sim.Traffic(sim.Split{"v9": 100}), sim.Traffic(sim.Split{"v1": 100})

// heard makes "ops" a default receiver.
func (f *fixture) heard() *fixture {
	f.Receivers = model.Receivers{"ops": {Default: true}}
	return f
}

// replying has "ops" give the same reply to every try, and the others accept.
func (f *fixture) replying(reply sim.Reply) {
	f.Replies = func(d model.Delivery) sim.Reply {
		if d.Receiver == "ops" {
			return reply
		}
		return sim.Accepts
	}
}

// take returns what a receiver has got since it was last asked.
func (f *fixture) take(receiver string) (taken []model.Delivery) {
	var others []model.Delivery
	for _, d := range f.Received {
		if d.Receiver == receiver {
			taken = append(taken, d)
		} else {
			others = append(others, d)
		}
	}
	f.Received = others
	return taken
}

// wantTold checks what a receiver has got since it was last asked, each as "Occasion version".
func (f *fixture) wantTold(receiver string, want ...string) []model.Delivery {
	f.t.Helper()
	var got []string
	taken := f.take(receiver)
	for _, d := range taken {
		got = append(got, fmt.Sprint(d.Notification.Occasion, " ", d.Notification.Version))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		f.t.Fatalf("%s was told %q, want %q: %+v", receiver, got, want, taken)
	}
	return taken
}

// wantNotification checks a notification's reason, its command less "kubectl stackset", and some words of its message.
func wantNotification(t *testing.T, d model.Delivery, reason v1.Reason, command string, words ...string) {
	t.Helper()
	n := d.Notification
	if n.Reason != reason || n.Command != "kubectl stackset "+command || !containsAll(n.Message, words) {
		t.Errorf("want the reason %q, the command %q and the words %q, got %+v", reason, command, words, n)
	}
}

func (f *fixture) wantNoRecord() {
	f.t.Helper()
	wantEqual(f.t, "status.notifications", f.set().Status.Notifications, nil)
}
