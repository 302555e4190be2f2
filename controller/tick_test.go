package controller

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func passesOf(t *testing.T, loop *Controller) int {
	t.Helper()
	var written dto.Metric
	if err := prometheus.Metric(loop.Metrics.PassDuration).Write(&written); err != nil {
		t.Fatal(err)
	}
	return int(written.GetHistogram().GetSampleCount())
}

func (s *memoryServer) shipSecondVersion(t *testing.T, name string) {
	t.Helper()
	key := model.Key{Kind: model.KindStackSet, Namespace: "shop", Name: name}
	newVersion := []byte(`{"spec": {"stackTemplate": {"spec": {"version": "v2"}}}}`)
	if _, err := s.Patch(t.Context(), key, newVersion); err != nil {
		t.Fatal(err)
	}
}

func TestAFleetAtRestIsPlannedOnceInACycle(t *testing.T) {
	const fleet = 120
	withTroubledServer(t, false, trouble{}, func(t *testing.T, server *troubledServer, loop *Controller) {
		for i := range fleet - 1 {
			server.addStackSet(t, "shop", fmt.Sprint("app-", i))
		}
		server.after(5*testInterval + time.Second)
		start := passesOf(t, loop)
		for range ticksInCycle {
			before := passesOf(t, loop)
			server.after(testInterval)
			if passes := passesOf(t, loop) - before; passes > fleet/10 {
				t.Errorf("one tick has planned %d of %d StackSets", passes, fleet)
			}
		}
		if passes := passesOf(t, loop) - start; passes != fleet {
			t.Errorf("a cycle has made %d passes, want one for each of %d StackSets", passes, fleet)
		}

		loop.SetEndpoints(nil)
		server.after(0)
		if passes := passesOf(t, loop) - start; passes != 2*fleet {
			t.Errorf("new options have brought %d passes, want %d", passes-fleet, fleet)
		}
	})
}

func TestAFarDeadlineIsKeptToTheSecond(t *testing.T) {
	const ttl = 4*time.Minute + 3*time.Second
	withRunningController(t, false, func(t *testing.T, server *memoryServer) {
		server.addStackSet(t, "shop", "app", func(set *v1.StackSet) {
			set.Spec.StackTemplate.Spec.Autoscaler = nil
			set.Spec.StackLifecycle.ScaledownTTLSeconds = new(int64(ttl / time.Second))
		})
		server.after(time.Minute)
		server.shipSecondVersion(t, "app")
		resting := server.after(time.Minute)
		if early := server.after(ttl - time.Minute - time.Second); early != resting {
			t.Fatalf("before the deadline the server went from %+v to %+v", resting, early)
		}
		if late := server.after(3 * time.Second); late == resting {
			t.Error("the idle Stack was not scaled down")
		}
	})
}

func TestTheStatusesOfANewStackWaitForASecond(t *testing.T) {
	withRunningController(t, false, func(t *testing.T, server *memoryServer) {
		server.after(time.Minute)
		server.shipSecondVersion(t, "first")
		made := server.after(time.Second - time.Millisecond)
		if told := server.after(time.Millisecond); made.services != 2 || told.writes != made.writes+2 {
			t.Errorf("the server went from %+v to %+v, want the two statuses to come last", made, told)
		}
	})
}
