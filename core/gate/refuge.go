package gate

import (
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/service"
	"github.com/stackshift-io/stackshift/core/sizing"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CheckRefuge judges a Stack that is to take in traffic from a failed or unhealthy one. Those requests are
// lost where they are, so one ready unit will do, and neither a resize nor a new template is waited for.
// How much the Stack is given is for the caller to say.
func CheckRefuge(o *observed.State, stack int) Shortfall {
	s := &o.Stacks[stack]
	switch {
	case s.Leaving():
		return Shortfall{v1.ReasonInvalidSpec, "it is being deleted"}
	case !o.Routes.Routable(stack):
		return Shortfall{v1.ReasonNotRoutable, "no route can reach it"}
	case s.Live.Dead():
		return Shortfall{v1.ReasonPodsNotReady, "it has no ready " + s.Workload.Traits().Units}
	case !s.NeedsNoService && service.Live(s.Stack) == nil:
		return Shortfall{v1.ReasonObjectsPending, "Service " + s.ServiceName + " is missing"}
	}
	if message := unansweredWrite(o, stack, sizing.Size{}); message != "" {
		return Shortfall{v1.ReasonObjectsPending, message}
	}
	return Shortfall{}
}
