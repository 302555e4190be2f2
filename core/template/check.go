package template

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/autoscaler"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/service"
)

// checkTemplate refuses a template from which the objects of a Stack could not be made. The Stack is the one
// that the template would make or rewrite. One that is left as it is never gets here, and so keeps running.
func checkTemplate(c *model.Container, s *model.Stack) error {
	annotations := c.StackSet.Spec.StackTemplate.Metadata.Annotations
	if err := apirules.Annotations("spec.stackTemplate.metadata.annotations", annotations); err != nil {
		return err
	}
	err := cmp.Or(
		checkPods(s),
		service.CheckNew(s.Spec.Service),
		config.CheckNew(c.Options, s),
	)
	if err != nil {
		return fmt.Errorf("spec.stackTemplate.spec.%w", err)
	}
	return nil
}

// checkPods checks the workload and its autoscaler, neither of which is made for a Stack that forwards.
func checkPods(s *model.Stack) error {
	application := &s.Spec.Application
	if s.Forwards() {
		return builtin.Workloads().CheckSpec(s.Name, application)
	}
	return cmp.Or(builtin.Workloads().CheckNew(s.Name, application), autoscaler.CheckNew(application.Autoscaler))
}

// checkRoutes refuses a new Stack whose routes could not be made, or would lead to no port.
func checkRoutes(c *model.Container, s *model.Stack) error {
	if _, problem := observed.CheckRouting(c, s); problem != nil {
		return errors.New(problem.Message)
	}
	return builtin.Routers().CheckNew(&s.Spec.Routing)
}
