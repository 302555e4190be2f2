package observed

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/service"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// checker collects the findings about invalid input.
type checker struct{ change.Set }

func (k *checker) check(c *model.Container, s *Stack) Checked {
	checked := Checked{InvalidSpec: true, InvalidRoutes: true}
	if problem := checkSpec(s); problem != nil {
		k.Note(problem.About(s.Stack.Stack))
	} else {
		checked, problem = CheckRouting(c, s.Stack)
		if problem != nil {
			k.Note(problem.About(s.Stack.Stack))
		}
	}
	k.noteUnavailable(c, s.Stack.Stack, &s.Spec.Routing)
	return checked
}

func (k *checker) noteUnavailable(c *model.Container, subject model.Object, routing *v1.Routing) {
	for _, r := range builtin.Routers() {
		if problem := r.Unavailable(c, routing); problem != nil {
			k.Note(problem.About(subject))
		}
	}
}

func problemOf(reason v1.Reason, message string) *change.Problem {
	return &change.Problem{Reason: reason, Event: change.EventFailedManageStack, Message: message}
}

// checkSpec returns what keeps anything from being rendered from a Stack's spec, or nil.
func checkSpec(s *Stack) *change.Problem {
	if s.Unreadable != "" {
		return problemOf(v1.ReasonUnreadable, s.Unreadable)
	}
	if err := cmp.Or(builtin.Routers().CheckLimits(&s.Spec.Routing), model.CheckLists(&s.Spec.Application)); err != nil {
		return problemOf(v1.ReasonLimitExceeded, "spec."+err.Error())
	}
	if err := builtin.Workloads().Validate(s.Stack, s.Workload); err != nil {
		return problemOf(v1.ReasonInvalidSpec, err.Error())
	}
	if len(s.Live.Selector) == 0 && s.IsRevision() {
		return problemOf(v1.ReasonInvalidSpec,
			"metadata.annotations["+v1.AnnotationWorkload+"] is set, but its StackSet has no spec.workloadRef: remove it")
	}
	if len(s.Live.Selector) == 0 {
		return problemOf(v1.ReasonInvalidSpec, fmt.Sprintf(
			"metadata.labels lacks %q and %q, which select the Stack's pods: add them", v1.LabelStackSet, v1.LabelStackVersion))
	}
	return nil
}

// CheckRouting works out the Service's ports, and returns what is wrong with them or with the routes, or nil.
func CheckRouting(c *model.Container, s *model.Stack) (Checked, *change.Problem) {
	routers := builtin.Routers()
	if err := routers.Validate(&s.Spec.Routing); err != nil {
		return Checked{InvalidRoutes: true}, problemOf(v1.ReasonInvalidSpec, err.Error())
	}
	var backend *intstr.IntOrString
	if port, has := routers.StackPort(c, s); has {
		backend = &port
	}
	ports, err := servicePorts(s, backend)
	if err != nil {
		if errors.Is(err, service.ErrNoPort) {
			return Checked{NeedsNoService: true}, nil
		}
		problem := &change.Problem{Reason: v1.ReasonInvalidSpec, Event: change.TopicService.Failure(), Message: err.Error()}
		// Routes that work must not follow the spec to a port that the Service will not have.
		return Checked{InvalidRoutes: service.Live(s) != nil}, problem
	}
	for _, r := range routers {
		if problem := r.CheckStack(c, s); problem != nil {
			return Checked{InvalidRoutes: true, Ports: ports}, problem
		}
	}
	return Checked{Ports: ports}, nil
}
