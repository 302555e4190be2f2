package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestEventsTellWhatWasDone(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app", autoscaled(1, 2, utilization(zv1.MetricCPU, 60)))
	a.ship("v2")
	a.switchTo(weights{"v1": 70, "v2": 30})

	for _, want := range []struct{ kind, object, reason, text string }{
		{"StackSet", "app", "CreatedStack", "app-v1"},
		{"StackSet", "app", "CreatedStack", "app-v2"},
		{"StackSet", "app", "TrafficSwitched", "app-v1: 100.0% to 70.0%"},
		{"Stack", "app-v1", "CreatedDeployment", "app-v1"},
		{"Stack", "app-v1", "CreatedService", "app-v1"},
		{"Stack", "app-v1", "CreatedHPA", "app-v1"},
		{"Stack", "app-v1", "CreatedIngress", "app-v1-traffic-segment"},
		{"Stack", "app-v2", "UpdatedIngress", "app-v2-traffic-segment"},
	} {
		event := s.awaitEvent(want.object, want.reason, want.text)
		assert.Equal(t, want.kind, event.InvolvedObject.Kind, want.reason)
		assert.Equal(t, corev1.EventTypeNormal, event.Type, want.reason)
		assert.Equal(t, "stackset-controller", event.Source.Component, want.reason)
	}
}

func TestRefusedWriteIsAWarning(t *testing.T) {
	s := newScenario(t)
	s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), writesTo("services", "app-v1"))
	s.create("app")

	assert.Equal(t, corev1.EventTypeWarning, s.awaitEvent("app-v1", "FailedManageService", "refused by the sandbox").Type)
}
