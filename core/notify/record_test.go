package notify_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/notify"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// store opens an application's record, adds to it, and stores it.
func store(a *fixtures.App, notifications ...v1.Notification) {
	record := notify.Open(&change.Scope{Container: a.Container(), Clock: model.NewClock(fixtures.Now)})
	for _, n := range notifications {
		record.Add(n)
	}
	a.Set.Status.Notifications = record.Status()
}

// owing returns an application that owes "ops" the start of attempt 1, and a stall.
func owing() *fixtures.App {
	a := fixtures.NewApp(fixtures.Version{Percent: 100, Pods: 1})
	a.Receivers = model.Receivers{"ops": {Default: true}}
	store(a, v1.Notification{Occasion: v1.OccasionStarted, Attempt: 1}, v1.Notification{Occasion: v1.OccasionStalled})
	return a
}

func TestAReceiptSettlesOnlyTheOldestNotificationAndOnlyOnce(t *testing.T) {
	const first, second = "app-1893499200-1", "app-1893499200-2"
	for name, test := range map[string]struct {
		receipt model.Receipt
		next    model.NotificationID
		want    []v1.ReceiverStatus
	}{
		"delivered": {model.Receipt{ID: first, Receiver: "ops", Outcome: model.Delivered}, second, nil},
		"with a thread": {
			model.Receipt{ID: first, Receiver: "ops", Outcome: model.Delivered, Thread: "17.1"},
			second, []v1.ReceiverStatus{{Name: "ops", Thread: "17.1", ThreadAttempt: 1}},
		},
		"with a thread that is too long": {
			model.Receipt{ID: first, Receiver: "ops", Outcome: model.Delivered, Thread: strings.Repeat("1", 201)}, second, nil,
		},
		"refused": {
			model.Receipt{ID: first, Receiver: "ops", Outcome: model.DeliveryRefused, Problem: "a\nb"},
			second, []v1.ReceiverStatus{{Name: "ops", Refused: 1, Failure: "it has refused a notification: a b"}},
		},
		"failing": {
			model.Receipt{ID: first, Receiver: "ops", Outcome: model.DeliveryFailing},
			first, []v1.ReceiverStatus{{Name: "ops", Failure: "it keeps failing: no reason is known"}},
		},
		"for a later one":     {model.Receipt{ID: second, Receiver: "ops", Outcome: model.Delivered}, first, nil},
		"of another receiver": {model.Receipt{ID: first, Receiver: "dev", Outcome: model.Delivered}, first, nil},
	} {
		a := owing()
		a.Receipts = []model.Receipt{test.receipt}
		store(a)
		store(a)
		if got := notify.Deliveries(a.Set, a.Receivers); len(got) != 1 || got[0].ID != test.next || got[0].Thread != "" {
			t.Errorf("%s: want %s next, in no thread, got %+v", name, test.next, got)
		}
		if diff := cmp.Diff(test.want, a.Set.Status.Notifications.Receivers, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestNothingIsDeliveredThatCouldNotBeSettled(t *testing.T) {
	for name, edit := range map[string]func(*fixtures.App){
		"a StackSet that is being deleted": func(a *fixtures.App) { a.Set.DeletionTimestamp = fixtures.Ago(0) },
		"a record from a backup":           func(a *fixtures.App) { a.Set.UID = "another" },
		"a receiver that has gone":         func(a *fixtures.App) { a.Receivers = model.Receivers{"dev": {Default: true}} },
	} {
		a := owing()
		edit(a)
		if got := notify.Deliveries(a.Set, a.Receivers); got != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAMessageIsOneBoundedLine(t *testing.T) {
	a := owing()
	store(a, v1.Notification{Occasion: v1.OccasionAborted, Message: "a\x1b[2J\n" + strings.Repeat("é", 5000)})
	if got := a.Set.Status.Notifications.Pending[2].Message; len(got) > 1003 || !strings.HasPrefix(got, "a [2J é") {
		t.Errorf("got %d bytes: %.20q", len(got), got)
	}
}
