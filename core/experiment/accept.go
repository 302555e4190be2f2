package experiment

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Check says why an experiment with this spec would not be accepted, if so. The error starts with a field of the spec.
func Check(o *observed.State, spec *v1.ExperimentSpec, role Role) error {
	set := o.StackSet
	e := &v1.StackExperiment{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name}, Spec: *spec}
	v := view{&model.Experiment{StackExperiment: e}, o, role, &e.Status}
	_, _, err := v.accept()
	return err
}

// accept checks all that can be checked before an arm starts. It returns the arms and the analyses as the status is
// to hold them from then on, so that no later edit of a template changes an experiment that is under way.
func (v *view) accept() ([]v1.ArmStatus, []v1.FrozenAnalysis, error) {
	arms, err := v.nameArms()
	if err != nil {
		return nil, nil, err
	}
	values, err := v.values(arms)
	if err != nil {
		return nil, nil, err
	}
	analyses, err := builtin.Providers().Freeze(v.o.Container, v.Spec.Analysis, values, v.lifetime())
	if err != nil {
		return nil, nil, err
	}
	if v.role.Step && !v.lifetime().Ends(analyses) {
		return nil, nil, errors.New("nothing can end it: give a required metric a count, or set experiment.duration, " +
			"or move the analysis to spec.release.analysis")
	}
	return arms, analyses, nil
}

// nameArms checks the outline of the spec, and gives each arm's Stack its first name.
func (v *view) nameArms() ([]v1.ArmStatus, error) {
	switch {
	case v.Unreadable != "":
		return nil, errors.New(v.Unreadable)
	case len(v.Spec.Arms)+len(v.Spec.Analysis) == 0:
		return nil, errors.New("arms and analysis are both empty: give at least one of them")
	case v.deadline() <= 0:
		return nil, errors.New("progressDeadline is not positive: give a duration such as 10m")
	}
	var arms []v1.ArmStatus
	for i := range v.Spec.Arms {
		name := v.Spec.Arms[i].Name
		if slices.ContainsFunc(arms, func(arm v1.ArmStatus) bool { return arm.Name == name }) {
			return nil, fmt.Errorf("arms[%d].name is %q, as is an earlier one: rename it", i, name)
		}
		arms = append(arms, v1.ArmStatus{Name: name, Stack: model.ArmName(v.Name, name, 0)})
	}
	return arms, nil
}

// values returns the placeholders of the analyses. An arm that is yet to be made is described as it will be.
func (v *view) values(arms []v1.ArmStatus) (placeholder.Values, error) {
	values := placeholder.Values{"namespace": v.Namespace}
	if !v.o.Standalone() {
		values["stackset"] = v.o.StackSet.Name
	}
	for _, side := range [...]struct{ field, stack string }{{"candidate", v.Spec.Candidate}, {"stable", v.Spec.Stable}} {
		if s := v.namedStack(side.stack); s != nil {
			v.describe(values, side.field, s)
		} else if side.stack != "" {
			return nil, noSuchStack(side.field, side.stack)
		}
	}
	for i := range arms {
		s, err := v.armStack(&arms[i])
		if err != nil {
			return nil, err
		}
		v.describe(values, "arms."+arms[i].Name, s)
	}
	return values, nil
}

func (v *view) armStack(arm *v1.ArmStatus) (*model.Stack, error) {
	if at := v.find(arm); at != model.NoStack {
		return v.o.Stacks[at].Stack, nil
	}
	return v.render(arm)
}

// describe adds the placeholders of one Stack.
func (v *view) describe(values placeholder.Values, prefix string, s *model.Stack) {
	values[prefix+".name"] = s.Name
	values[prefix+".service"] = s.ServiceName
	if version, has := s.Labels[v1.LabelStackVersion]; has {
		values[prefix+".version"] = version
	}
	if pattern := v.o.Routes.RouteIDs(s); pattern != "" {
		values[prefix+placeholder.RouteIDSuffix] = pattern
	}
	if host := v.o.Routes.OwnHost(s); host != "" {
		values[prefix+".host"] = host
	}
	if set, has := s.Labels[v1.LabelStackSet]; has && values["stackset"] == "" {
		values["stackset"] = set
	}
}

// namedStack returns a readable Stack that the experiment names, which may be another container's, or nil.
func (v *view) namedStack(name string) *model.Stack {
	if i, exists := v.o.StackIndex(name); exists && v.o.Stacks[i].Unreadable == "" {
		return v.o.Stacks[i].Stack
	}
	other := model.Find[*v1.Stack](v.o.Others, name)
	if other == nil {
		return nil
	}
	s := &model.Stack{Stack: other}
	builtin.Workloads().Complete(s)
	return s
}

func noSuchStack(field, name string) error {
	return fmt.Errorf("%s is %q, but no StackSet here has such a Stack: correct it", field, name)
}
