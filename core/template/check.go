package template

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/autoscaler"
	"github.com/stackshift-io/stackshift/core/budget"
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
		checkPods(c, s),
		service.CheckNew(s.Spec.Service),
		config.CheckNew(c.Options, s),
	)
	if err != nil {
		return fmt.Errorf("spec.stackTemplate.spec.%w", err)
	}
	return nil
}

// checkPods checks the workload, its autoscaler and its budget, none of which is made for a Stack that
// forwards, or for a revision.
func checkPods(c *model.Container, s *model.Stack) error {
	application := &s.Spec.Application
	if err := builtin.Workloads().CheckSpec(s.Name, application); err != nil || s.Forwards() || s.IsRevision() {
		return err
	}
	err := builtin.Workloads().CheckNew(s.Name, application)
	if err != nil && !runsDespite(c, err) {
		return err
	}
	return cmp.Or(autoscaler.CheckNew(s), budget.Check(application.DisruptionBudget))
}

// runsDespite reports whether a Stack with the very same fault has ready pods.
// That shows that this cluster mends the fault, as with a webhook that adds a volume.
func runsDespite(c *model.Container, fault error) bool {
	workloads := builtin.Workloads()
	return slices.ContainsFunc(c.Stacks, func(s model.Stack) bool {
		if s.Unreadable != "" || workloads.For(&s).Observe(&s).UpdatedReady == 0 {
			return false
		}
		own := workloads.CheckNew(s.Name, &s.Spec.Application)
		return own != nil && own.Error() == fault.Error()
	})
}

// checkRoutes refuses a new Stack whose routes could not be made, or would lead to no port.
func checkRoutes(c *model.Container, s *model.Stack) error {
	if _, problem := observed.CheckRouting(c, s); problem != nil {
		return errors.New(problem.Message)
	}
	return builtin.Routers().CheckNew(&s.Spec.Routing)
}
