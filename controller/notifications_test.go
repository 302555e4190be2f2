package controller

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestNewReceiversReachPlansAndThePoolAndDropsAreCounted(t *testing.T) {
	f := newFixture(t)
	t.Cleanup(f.controller.deliveries.Close)
	arrived := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(arrived) }))
	t.Cleanup(server.Close)
	ops, problems := receiver.New(receiver.Config{Name: "ops", Type: receiver.CloudEvents, URL: server.URL}, "")
	if problems != nil {
		t.Fatal(problems)
	}

	f.controller.SetReceivers(receiver.Set{"ops": ops})
	if len(f.controller.earlyTick) != 1 || !f.controller.receivers.Load().Allows("ops", "shop") {
		t.Error("nothing is planned again with the new receiver")
	}
	f.controller.wantDeliveries(f.owner, &Result{
		Deliveries: []model.Delivery{{ID: "a", Receiver: "ops"}},
		Dropped:    map[string]int64{"ops": 2},
	})
	f.await(arrived, "the notification")

	families, err := f.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var dropped float64
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "stackset_notifications_total" && metric.GetLabel()[1].GetValue() == "dropped" {
				dropped += metric.GetCounter().GetValue()
			}
		}
	}
	if dropped != 2 {
		t.Errorf("%v are counted as dropped", dropped)
	}
}
