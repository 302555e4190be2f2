package controller

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestAMeasurementInFlightOutlivesAChangeOfItsEndpoint(t *testing.T) {
	f := newFixture(t)
	f.start()
	moved, problems := endpoint.New(endpoint.Config{Name: "main", URL: "http://127.0.0.1:1"}, "")
	if problems != nil {
		t.Fatal(problems)
	}
	f.controller.SetEndpoints(endpoint.Set{"main": moved})
	f.pass()
	f.deliver()
	f.pass()
	f.requireSuccess()
}

func TestALostEndpointIsLostToPlansAndToThePool(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.controller.SetEndpoints(nil)
	if len(f.controller.earlyTick) != 1 {
		t.Error("nothing is planned again")
	}
	if len(f.controller.Options.Endpoints) != 1 {
		t.Error("the options that passes in flight share were changed")
	}
	planned := &model.MeasurementRequest{Endpoint: "main"}
	if reading := f.controller.measure(t.Context(), "shop", planned); !strings.Contains(reading.Error, "no endpoint") {
		t.Errorf("a request that was planned before gives %+v", reading)
	}
	f.pass()
	f.await(f.abandoned, "the end of the request")
	if status := string(change.Encode(f.experiment)); !strings.Contains(status, "not one that this namespace may use") {
		t.Errorf("the experiment is %s", status)
	}
}
