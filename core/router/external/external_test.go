package external_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/router/external"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPort(t *testing.T) {
	named := intstr.FromString("http")
	for name, c := range map[string]struct {
		routing v1.Routing
		port    intstr.IntOrString
		asked   bool
	}{
		"no block":         {},
		"another router's": {routing: v1.Routing{Ingress: &v1.Ingress{BackendPort: named}}},
		"a named port":     {v1.Routing{ExternalIngress: &v1.ExternalIngress{BackendPort: named}}, named, true},
	} {
		t.Run(name, func(t *testing.T) {
			if port, asked := (external.Router{}).Port(&c.routing); port != c.port || asked != c.asked {
				t.Errorf("got %v and %v, want %v and %v", port, asked, c.port, c.asked)
			}
		})
	}
}

func TestItReachesStacksAndLeavesTheWeightsToTheStatus(t *testing.T) {
	routes := external.Router{}.Read(&router.Input{}, router.Role{})
	if state := routes.State(); routes.Reach(0) != router.Reaches || state.Shares != nil || state.Exists {
		t.Errorf("the reach is %v, and the state is %+v", routes.Reach(0), state)
	}
}

func TestNothingRemainsOnceItIsDropped(t *testing.T) {
	if routes := (external.Router{}).Read(&router.Input{}, router.Role{Leaving: true}); routes != nil {
		t.Errorf("it still has the routes %v", routes)
	}
}
