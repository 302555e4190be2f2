package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus/hooks/test"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

var down = receiver.Result{Problem: "HTTP 503"}

// fake is a receiver that records its tries. Without answer, it accepts everything.
type fake struct {
	answer     func(context.Context, model.Delivery) receiver.Result
	pace       time.Duration
	namespaces []string

	mutex sync.Mutex
	ids   []model.NotificationID
	times []time.Time
}

func answering(result receiver.Result) *fake {
	return &fake{answer: func(context.Context, model.Delivery) receiver.Result { return result }}
}

// taking returns a receiver that needs some time for each message.
func taking(duration time.Duration) *fake {
	return &fake{answer: func(ctx context.Context, _ model.Delivery) receiver.Result {
		select {
		case <-time.After(duration):
			return receiver.Result{}
		case <-ctx.Done():
			return down
		}
	}}
}

func (f *fake) Send(ctx context.Context, _ types.UID, delivery model.Delivery) receiver.Result {
	f.mutex.Lock()
	f.ids, f.times = append(f.ids, delivery.ID), append(f.times, time.Now())
	f.mutex.Unlock()
	if f.answer == nil {
		return receiver.Result{}
	}
	return f.answer(ctx, delivery)
}

func (f *fake) Pace() time.Duration   { return f.pace }
func (f *fake) Known() model.Receiver { return model.Receiver{Namespaces: f.namespaces} }

func (f *fake) tried() []model.NotificationID {
	synctest.Wait()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.ids)
}

// gaps returns the times between the tries.
func (f *fake) gaps() (gaps []time.Duration) {
	synctest.Wait()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i := 1; i < len(f.times); i++ {
		gaps = append(gaps, f.times[i].Sub(f.times[i-1]))
	}
	return gaps
}

// fixture is a pool on the simulated clock of synctest.
type fixture struct {
	*Pool
	t        *testing.T
	registry *prometheus.Registry
	log      *test.Hook
	// arrivals is guarded by the pool's mutex.
	arrivals map[model.Owner]int
}

func newFixture(t *testing.T, receivers map[string]Receiver) *fixture {
	t.Helper()
	log, hook := test.NewNullLogger()
	f := &fixture{t: t, registry: prometheus.NewRegistry(), log: hook, arrivals: map[model.Owner]int{}}
	f.Pool = NewPool(Config{Arrived: func(o model.Owner) { f.arrivals[o]++ }, Metrics: metrics.New(f.registry), Log: log})
	t.Cleanup(f.Close)
	f.SetReceivers(receivers)
	return f
}

// withOps runs a test with a pool that has one receiver, ops.
func withOps(t *testing.T, ops *fake, run func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { run(t, newFixture(t, map[string]Receiver{"ops": ops})) })
}

func owner(namespace string, n int) model.Owner {
	return model.Owner{Namespace: namespace, UID: types.UID(fmt.Sprint(namespace, n))}
}

var app = owner("shop", 0)

// want asks for one delivery to ops.
func (f *fixture) want(o model.Owner, id model.NotificationID) {
	f.Want(o, []model.Delivery{{ID: id, Receiver: "ops"}})
	synctest.Wait()
}

// wantMany gives that many owners of a namespace a delivery, whose id is the namespace.
func (f *fixture) wantMany(namespace string, owners int) {
	for i := range owners {
		f.want(owner(namespace, i), model.NotificationID(namespace))
	}
}

func (f *fixture) arrived(o model.Owner) int {
	synctest.Wait()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.arrivals[o]
}

func (f *fixture) expectReceipts(o model.Owner, want ...model.Receipt) {
	f.t.Helper()
	synctest.Wait()
	expect(f.t, "receipts", f.Receipts(o), want)
}

// series returns the values of a metric, each under its labels' values.
func (f *fixture) series(name string) map[string]float64 {
	synctest.Wait()
	families, err := f.registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			var key strings.Builder
			for _, label := range metric.GetLabel() {
				key.WriteString("/" + label.GetValue())
			}
			if family.GetName() == name {
				values[key.String()] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			}
		}
	}
	return values
}

func delivered(id model.NotificationID) model.Receipt {
	return model.Receipt{ID: id, Receiver: "ops", Outcome: model.Delivered}
}

func failing(id model.NotificationID, problem string) model.Receipt {
	return model.Receipt{ID: id, Receiver: "ops", Outcome: model.DeliveryFailing, Problem: problem}
}

func expect[T any](t *testing.T, what string, have, want T) {
	t.Helper()
	if difference := cmp.Diff(want, have); difference != "" {
		t.Errorf("%s (-want +have):\n%s", what, difference)
	}
}
