package experiment

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Check says why an experiment with this spec would not be accepted, if so. The error starts with a field of the spec.
func Check(scene *Scene, spec *v1.ExperimentSpec, charge Charge) error {
	set := scene.Container.StackSet
	e := &v1.StackExperiment{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name}, Spec: *spec}
	return (&view{scene, &model.Experiment{StackExperiment: e}, charge, &e.Status}).accept()
}

// accept checks all that can be checked before an arm starts, and fixes the arms and the analyses in the status.
func (v *view) accept() error {
	switch spec := &v.Spec; {
	case v.Unreadable != "":
		return errors.New(v.Unreadable)
	case len(spec.Arms)+len(spec.Analysis) == 0:
		return errors.New("arms and analysis are both empty: give at least one of them")
	case v.deadline() <= 0:
		return errors.New("progressDeadline is not positive: give a duration such as 10m")
	}
	var arms []v1.ArmStatus
	for i := range v.Spec.Arms {
		name := v.Spec.Arms[i].Name
		if slices.ContainsFunc(arms, func(arm v1.ArmStatus) bool { return arm.Name == name }) {
			return fmt.Errorf("arms[%d].name is %q, as is an earlier one: rename it", i, name)
		}
		arms = append(arms, v1.ArmStatus{Name: name, Stack: model.ArmName(v.Name, name, 0)})
	}
	values, err := v.values(arms)
	if err != nil {
		return err
	}
	analyses, err := analysis.Freeze(v.Container, v.Spec.Analysis, values, v.shape())
	if err != nil {
		return err
	}
	if v.charge.Step && !v.shape().Ends(analyses) {
		return errors.New("nothing can end it: give a required metric a count, or set experiment.duration, or move the analysis to spec.release.analysis")
	}
	v.status.Accepted, v.status.Arms, v.status.Analyses = true, arms, analyses
	return nil
}

// values returns the placeholders. An arm that is yet to be made is described as it will be.
func (v *view) values(arms []v1.ArmStatus) (analysis.Values, error) {
	c := v.Container
	values := analysis.Values{"namespace": v.Namespace}
	if !c.Standalone() {
		values["stackset"] = c.StackSet.Name
	}
	describe := func(prefix string, s *model.Stack) {
		values[prefix+".name"], values[prefix+".service"] = s.Name, workload.ServiceName(s)
		if version, has := s.Labels[v1.LabelStackVersion]; has {
			values[prefix+".version"] = version
		}
		if pattern := v.Table.RouteIDs(s); pattern != "" {
			values[prefix+analysis.RouteIDField] = pattern
		}
		if set, has := s.Labels[v1.LabelStackSet]; has && values["stackset"] == "" {
			values["stackset"] = set
		}
	}
	for _, side := range [...][2]string{{"candidate", v.Spec.Candidate}, {"stable", v.Spec.Stable}} {
		if s := c.NamedStack(side[1]); s != nil {
			describe(side[0], s)
		} else if side[1] != "" {
			return nil, fmt.Errorf("%s is %q, but no StackSet here has such a Stack: correct it", side[0], side[1])
		}
	}
	for i := range arms {
		if at, exists := v.position(&arms[i]); exists {
			describe("arms."+arms[i].Name, &c.Stacks[at])
		} else if s, err := v.render(&arms[i]); err == nil {
			describe("arms."+arms[i].Name, s)
		} else {
			return nil, err
		}
	}
	return values, nil
}
