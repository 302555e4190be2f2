package notify

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

type ids = []model.NotificationID

func TestADeliveryIsSentOnceAndItsReceiptKeptWhileItIsWanted(t *testing.T) {
	for result, receipt := range map[receiver.Result]model.Receipt{
		{Thread: "1.2"}:                    {ID: "a", Receiver: "ops", Outcome: model.Delivered, Thread: "1.2"},
		{Problem: "HTTP 413", Final: true}: {ID: "a", Receiver: "ops", Outcome: model.DeliveryRefused, Problem: "HTTP 413"},
	} {
		ops := answering(result)
		withOps(t, ops, func(t *testing.T, f *fixture) {
			for range 3 {
				f.want(app, "a")
				f.expectReceipts(app, receipt)
				time.Sleep(time.Hour)
			}
			expect(t, "tries", ops.tried(), ids{"a"})
			expect(t, "arrivals", f.arrived(app), 1)
			expect(t, "count", f.series("stackset_notifications_total")["/ops/"+string(fateOf(result))], 1)
			f.Forget(app)
			f.expectReceipts(app)
			expect(t, "tasks", len(f.lanes["ops"].tasks), 0)
		})
	}
}

func TestTheNextDeliveryWaitsForTheOneInFlight(t *testing.T) {
	for name, between := range map[string]func(*fixture, *fake){
		"replaced":  func(*fixture, *fake) {},
		"withdrawn": func(f *fixture, _ *fake) { f.Forget(app) },
		"receiver removed and put back": func(f *fixture, ops *fake) {
			f.SetReceivers(nil)
			f.Forget(app)
			f.SetReceivers(map[string]Receiver{"ops": ops})
		},
	} {
		ops := taking(time.Second)
		withOps(t, ops, func(t *testing.T, f *fixture) {
			f.want(app, "a")
			between(f, ops)
			f.want(app, "b")
			time.Sleep(time.Second)
			f.expectReceipts(app)
			time.Sleep(time.Second)
			f.expectReceipts(app, delivered("b"))
			expect(t, name, ops.gaps(), []time.Duration{time.Second})
		})
	}
}

func TestAFailingDeliveryBacksOffWarnsAndRecovers(t *testing.T) {
	var result atomic.Pointer[receiver.Result]
	result.Store(&down)
	ops := &fake{answer: func(context.Context, model.Delivery) receiver.Result { return *result.Load() }}
	withOps(t, ops, func(t *testing.T, f *fixture) {
		f.want(app, "a")
		time.Sleep(warnAfter - time.Second)
		f.expectReceipts(app)
		expect(t, "gauge", f.series("stackset_receiver_failing"), map[string]float64{"/ops": 0})
		time.Sleep(time.Second)
		f.expectReceipts(app, failing("a", "HTTP 503"))
		expect(t, "gauge", f.series("stackset_receiver_failing"), map[string]float64{"/ops": 1})
		expect(t, "log lines", len(f.log.AllEntries()), 1)

		// An overflow keeps the back-off and the warning, whose words follow the cause only slowly.
		f.want(app, "b")
		result.Store(&receiver.Result{Problem: "HTTP 401"})
		time.Sleep(rewordAfter - time.Second)
		f.expectReceipts(app, failing("b", "HTTP 503"))
		time.Sleep(time.Second)
		f.expectReceipts(app, failing("b", "HTTP 401"))
		const s = time.Second
		expect(t, "gaps", ops.gaps()[:10],
			[]time.Duration{s / 4, s / 2, s, 2 * s, 4 * s, 8 * s, 16 * s, 32 * s, 60 * s, 60 * s})

		result.Store(&receiver.Result{})
		time.Sleep(lastRetry)
		f.expectReceipts(app, delivered("b"))
		expect(t, "arrivals", f.arrived(app), 3)
		expect(t, "gauge", f.series("stackset_receiver_failing"), map[string]float64{"/ops": 0})
	})
}

func TestAReceiverThatHangsDelaysNoOtherAndIsCancelledAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ops, slow := &fake{}, taking(time.Hour)
		f := newFixture(t, map[string]Receiver{"ops": ops, "slow": slow})
		began := time.Now()
		for i := range 100 {
			f.Want(owner("shop", i), []model.Delivery{{ID: "a", Receiver: "ops"}, {ID: "a", Receiver: "slow"}})
		}
		expect(t, "tries", []int{len(ops.tried()), len(slow.tried())}, []int{100, maxInFlight})
		f.Close()
		expect(t, "time", time.Since(began), 0)
		f.want(app, "b")
		expect(t, "tries after the end", len(ops.tried()), 100)
	})
}

func TestNamespacesTakeTurnsAtTheReceiversPace(t *testing.T) {
	ops := &fake{pace: time.Second}
	withOps(t, ops, func(t *testing.T, f *fixture) {
		f.wantMany("crowd", 100)
		f.wantMany("quiet", 2)
		time.Sleep(4 * time.Second)
		expect(t, "tries", ops.tried(), ids{"crowd", "crowd", "crowd", "quiet", "crowd", "quiet", "crowd"})
		expect(t, "gaps", ops.gaps(), []time.Duration{0, 0, time.Second, time.Second, time.Second, time.Second})
		// A long line is no failure.
		time.Sleep(warnAfter)
		expect(t, "gauge", f.series("stackset_receiver_failing"), map[string]float64{"/ops": 0})
	})
}

func TestRetryAfterHoldsTheWholeReceiver(t *testing.T) {
	for asked, held := range map[time.Duration]time.Duration{time.Hour / 2: time.Hour / 2, 99 * time.Hour: time.Hour} {
		var answered atomic.Bool
		ops := &fake{answer: func(context.Context, model.Delivery) receiver.Result {
			if answered.Swap(true) {
				return receiver.Result{}
			}
			return receiver.Result{Problem: "HTTP 429", RetryAfter: asked}
		}}
		withOps(t, ops, func(t *testing.T, f *fixture) {
			other := owner("other", 0)
			f.want(app, "a")
			f.want(other, "b")
			time.Sleep(warnAfter)
			f.expectReceipts(other, failing("b", "HTTP 429"))
			time.Sleep(held)
			expect(t, "gaps", ops.gaps(), []time.Duration{held, 0})
			f.expectReceipts(app, delivered("a"))
		})
	}
}

func TestAReceiverThatIsDownIsSparedAndAllItsSendersAreWarned(t *testing.T) {
	ops := answering(down)
	withOps(t, ops, func(t *testing.T, f *fixture) {
		f.wantMany("shop", 1000)
		time.Sleep(warnAfter)
		if tries := len(ops.tried()); tries > 40 {
			t.Errorf("%d tries in a minute", tries)
		}
		for i := range 1000 {
			f.expectReceipts(owner("shop", i), failing("shop", "HTTP 503"))
		}
	})
}

func TestAMessageThatAlwaysFailsSlowsNoOther(t *testing.T) {
	ops := &fake{answer: func(_ context.Context, d model.Delivery) receiver.Result {
		if d.ID == "poison" {
			return down
		}
		return receiver.Result{}
	}}
	withOps(t, ops, func(t *testing.T, f *fixture) {
		f.want(app, "poison")
		time.Sleep(time.Hour)
		f.want(owner("shop", 1), "sound")
		time.Sleep(firstPause)
		f.expectReceipts(owner("shop", 1), delivered("sound"))
		f.expectReceipts(app, failing("poison", "HTTP 503"))
		expect(t, "gauge", f.series("stackset_receiver_failing"), map[string]float64{"/ops": 1})
	})
}

func TestAnEditOfTheFileBindsAtOnce(t *testing.T) {
	broken := answering(receiver.Result{Problem: "HTTP 429", RetryAfter: time.Hour})
	withOps(t, broken, func(t *testing.T, f *fixture) {
		f.want(app, "a")
		f.want(owner("other", 0), "b")
		f.SetReceivers(map[string]Receiver{"ops": broken, "more": &fake{}})
		time.Sleep(time.Minute)
		expect(t, "tries of the same receiver", broken.tried(), ids{"a"})

		mended := &fake{namespaces: []string{"shop"}}
		f.SetReceivers(map[string]Receiver{"ops": mended})
		f.expectReceipts(app, delivered("a"))
		expect(t, "gauges", len(f.series("stackset_receiver_failing")), 1)

		f.SetReceivers(nil)
		f.want(app, "c")
		time.Sleep(time.Hour)
		expect(t, "tries", mended.tried(), ids{"a"})
		expect(t, "counters", len(f.series("stackset_notifications_total")), 0)
	})
}

func TestAPanicIsAFailure(t *testing.T) {
	ops := &fake{answer: func(context.Context, model.Delivery) receiver.Result { panic("odd reply") }}
	withOps(t, ops, func(t *testing.T, f *fixture) {
		f.want(app, "a")
		expect(t, "panics", f.series("stackset_errors_panic_count"), map[string]float64{"": 1})
		time.Sleep(warnAfter)
		f.expectReceipts(app, failing("a", "the delivery panicked: see the controller's log"))
		expect(t, "tries", slices.Compact(ops.tried()), ids{"a"})
	})
}
