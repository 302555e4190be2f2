package measure

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
)

// healthy is how long a request takes, unless its query says to hang or to panic. It may also say to throttle.
const healthy = 20 * time.Millisecond

// rig is a pool with fake endpoints, on the fake clock of a bubble.
type rig struct {
	*Pool
	t        *testing.T
	zero     time.Time
	registry *prometheus.Registry

	mutex                  sync.Mutex
	starts                 map[model.MeasurementID][]time.Duration
	running, most, arrived int
}

func withPool(t *testing.T, workers int, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, zero: time.Now(), registry: prometheus.NewRegistry()}
		r.starts = map[model.MeasurementID][]time.Duration{}
		log := logrus.New()
		log.SetOutput(io.Discard)
		r.Pool = NewPool(PoolConfig{
			Measure: r.answer, Workers: workers, Metrics: metrics.New(r.registry), Log: log,
			Arrived: func(model.Owner) { r.locked(func() { r.arrived++ }) },
		})
		defer r.Close()
		test(r)
		if r.most > workers {
			t.Errorf("%d measurements ran at once, with %d workers", r.most, workers)
		}
	})
}

func (r *rig) locked(do func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	do()
}

func (r *rig) answer(ctx context.Context, _ string, request *model.MeasurementRequest) model.Reading {
	r.locked(func() {
		r.starts[request.ID] = append(r.starts[request.ID], time.Since(r.zero))
		r.running++
		r.most = max(r.most, r.running)
	})
	defer r.locked(func() { r.running-- })
	reading, takes := model.Reading{ID: request.ID}, healthy
	switch request.Calls[0].(promql.Query) {
	case "panic":
		panic("on purpose")
	case "throttled":
		reading.Error, reading.Throttled = "HTTP 429", true
	case "hang":
		reading.Error = "no reply"
		takes = request.TimeLimit()
	}
	select {
	case <-ctx.Done():
	case <-time.After(takes):
	}
	return reading
}

func owner(name string) model.Owner { return model.Owner{Namespace: "shop", UID: types.UID(name)} }

func (r *rig) request(
	experiment string, metric int, due time.Duration, endpoint, query string,
) model.MeasurementRequest {
	id := model.MeasurementID{Experiment: types.UID(experiment), Metric: int32(metric)}
	return model.MeasurementRequest{
		ID: id, NotBefore: r.zero.Add(due), Endpoint: endpoint,
		API: promql.API, Calls: []model.Call{promql.Query(query)},
	}
}

// want is for the owner that has the name of the requests' experiment.
func (r *rig) want(requests ...model.MeasurementRequest) {
	r.Want(owner(string(requests[0].ID.Experiment)), requests, nil)
}

func (r *rig) advanceTo(moment time.Duration) {
	time.Sleep(time.Until(r.zero.Add(moment)))
	synctest.Wait()
}

func (r *rig) equal(what string, have, want any) {
	r.t.Helper()
	if difference := cmp.Diff(want, have); difference != "" {
		r.t.Errorf("%s (-want +have):\n%s", what, difference)
	}
}

func (r *rig) startedAt(request model.MeasurementRequest, want ...time.Duration) {
	r.t.Helper()
	r.equal(fmt.Sprint("starts of ", request.ID), r.starts[request.ID], want)
}

// series returns each counter and gauge of measurements, and the sum of each histogram.
func (r *rig) series() map[string]float64 {
	all := map[string]float64{}
	families, _ := r.registry.Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name, is := strings.CutPrefix(family.GetName(), "stackset_measurement")
			for _, label := range metric.GetLabel() {
				name += " " + label.GetValue()
			}
			if is {
				all[name] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue() +
					metric.GetHistogram().GetSampleSum()
			}
		}
	}
	return all
}

func TestARequestIsMeasuredOnceWhenDue(t *testing.T) {
	withPool(t, 4, func(r *rig) {
		due := func(at time.Duration) model.MeasurementRequest { return r.request("a", 0, at, "main", "up") }
		r.want(due(time.Second))
		r.want(due(2 * time.Second))
		r.advanceTo(2 * time.Second)
		r.want(due(3 * time.Second))
		r.equal("unseen while running", r.Unseen(owner("a")), false)
		r.advanceTo(time.Minute)
		r.want(due(2 * time.Minute))
		r.advanceTo(time.Hour)

		r.startedAt(due(0), 2*time.Second)
		r.equal("arrivals", r.arrived, 1)
		r.equal("unseen", r.Unseen(owner("a")), true)
		for range 2 {
			r.equal("readings", r.Readings(owner("a")), []model.Reading{{ID: due(0).ID}})
		}
		r.equal("unseen once taken", r.Unseen(owner("a")), false)
		r.equal("another's readings", len(r.Readings(owner("b"))), 0)

		r.Want(owner("a"), nil, func(model.MeasurementID) bool { return true })
		r.equal("kept readings", len(r.Readings(owner("a"))), 1)
		r.Want(owner("a"), nil, nil)
		r.equal("owners", len(r.owners), 0)
	})
}

func TestWhatIsNotWantedIsCancelled(t *testing.T) {
	for name, stop := range map[string]func(*rig){
		"replaced":  func(r *rig) { r.want(r.request("a", 9, 2*time.Hour, "main", "up")) },
		"forgotten": func(r *rig) { r.Forget(owner("a")) },
		"closed":    func(r *rig) { r.Close(); r.want(r.request("a", 9, 0, "main", "up")) },
	} {
		t.Run(name, func(t *testing.T) {
			withPool(t, 1, func(r *rig) {
				running := r.request("a", 0, 0, "main", "hang")
				queued := r.request("a", 1, time.Second, "main", "up")
				waiting := r.request("a", 2, time.Minute, "main", "up")
				r.want(running, queued, waiting)
				r.advanceTo(2 * time.Second)
				r.equal("in flight", r.series()["s_in_flight"], 1.0)
				stop(r)
				synctest.Wait()
				r.equal("series", r.series(), map[string]float64{
					"s_in_flight": 0, "s_total prometheus cancelled": 1, "_lateness_seconds": 0,
				})
				r.advanceTo(time.Hour)
				r.equal("starts", r.starts, map[model.MeasurementID][]time.Duration{running.ID: {0}})
				r.equal("arrivals and readings", r.arrived+len(r.Readings(owner("a"))), 0)
			})
		})
	}
}

func TestAWorkerOutlivesAPanicAndATimeOut(t *testing.T) {
	withPool(t, 1, func(r *rig) {
		last := r.request("a", 2, 2*time.Second, "main", "up")
		r.want(r.request("a", 0, 0, "main", "panic"), r.request("a", 1, time.Second, "main", "hang"), last)
		r.advanceTo(time.Minute)
		r.startedAt(last, 11*time.Second)
		r.equal("error", r.Readings(owner("a"))[0].Error, "the measurement panicked: see the controller's log")
		r.equal("series", r.series(), map[string]float64{
			"s_in_flight": 0, "s_total prometheus answered": 1, "s_total prometheus error": 2,
			"_lateness_seconds": 9, "_duration_seconds prometheus": 10.02,
		})
	})
}

func TestHangingMeasurementsDelayNoOthers(t *testing.T) {
	for name, place := range map[string]func(i int) (owner, endpoint string){
		"one endpoint of many owners":      func(i int) (string, string) { return fmt.Sprint(i), "bad" },
		"three endpoints":                  func(i int) (string, string) { return fmt.Sprint(i), fmt.Sprint(i % 3) },
		"one owner of many endpoints":      func(i int) (string, string) { return "greedy", fmt.Sprint(i) },
		"one owner on the shared endpoint": func(int) (string, string) { return "greedy", "main" },
	} {
		t.Run(name, func(t *testing.T) {
			withPool(t, 16, func(r *rig) {
				wanted := map[string][]model.MeasurementRequest{}
				for i := range 100 {
					name, endpoint := place(i)
					wanted[name] = append(wanted[name], r.request(name, i, 0, endpoint, "hang"))
				}
				for _, requests := range wanted {
					r.want(requests...)
				}
				first := r.request("good", 0, time.Second, "main", "up")
				second := r.request("good", 1, 15*time.Second, "main", "up")
				r.want(first, second)
				r.advanceTo(time.Hour)
				r.startedAt(first, time.Second)
				r.startedAt(second, 15*time.Second)
				r.equal("arrivals", r.arrived, 102)
			})
		})
	}
}

func TestEndpointsThatTimedOutShareHalfOfTheWorkers(t *testing.T) {
	withPool(t, 4, func(r *rig) {
		for i := range 20 {
			name := fmt.Sprint(i)
			r.want(r.request(name, 0, 0, name, "hang"), r.request(name, 1, time.Minute, name, "hang"))
		}
		good := r.request("good", 0, 61*time.Second, "main", "up")
		r.want(good)
		r.advanceTo(time.Hour)
		r.startedAt(good, 61*time.Second)
		r.equal("arrivals", r.arrived, 41)
	})
}

func TestAFleetThatIsDueAtOnce(t *testing.T) {
	for _, endpoints := range []int{10, 100, 500} {
		withPool(t, 256, func(r *rig) {
			var good []model.MeasurementRequest
			for i := range 500 {
				name, endpoint := fmt.Sprint(i), fmt.Sprint(i%endpoints)
				if i%10 == 0 {
					r.want(r.request(name, 0, 0, endpoint, "hang"))
					continue
				}
				good = append(good, r.request(name, 0, time.Millisecond, endpoint, "up"))
				r.want(good[len(good)-1])
			}
			r.advanceTo(5 * healthy)
			for _, request := range good {
				r.equal("readings", len(r.Readings(owner(string(request.ID.Experiment)))), 1)
			}
		})
	}
}

// The plan says when to ask again, as only a status outlasts the process.
func TestAThrottledReadingIsHandedOverAndFreesItsWorker(t *testing.T) {
	withPool(t, 1, func(r *rig) {
		throttled := r.request("a", 0, 0, "main", "throttled")
		other := r.request("b", 0, time.Second, "main", "up")
		r.want(throttled)
		r.want(other)
		r.advanceTo(time.Hour)
		r.startedAt(throttled, 0)
		r.startedAt(other, time.Second)
		want := model.Reading{ID: throttled.ID, Error: "HTTP 429", Throttled: true}
		r.equal("the reading", r.Readings(owner("a")), []model.Reading{want})
	})
}
