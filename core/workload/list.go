package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// List is all the workloads. The first is the default, and of several that a spec asks for, the last counts.
type List []Workload

// Default returns the workload of an application that asks for none.
func (l List) Default() Workload { return l[0] }

// Asked returns the workload that an application's spec asks for.
func (l List) Asked(application *v1.Application) Workload {
	for i := len(l) - 1; i > 0; i-- {
		if l[i].Asked(application) {
			return l[i]
		}
	}
	return l.Default()
}

// For returns the workload that runs a Stack. A Stack keeps the one that it has, whatever its spec says by now.
func (l List) For(s *model.Stack) Workload {
	var chosen Workload
	at := slices.IndexFunc(l, func(w Workload) bool { return w.Exists(s) })
	if at >= 0 {
		chosen = l[at]
	} else {
		chosen = l.Asked(&s.Spec.Application)
	}
	if !chosen.Fits(s) {
		return l.Default()
	}
	return chosen
}

// Complete fills in the fields of a Stack that depend on its workload, and returns that workload.
func (l List) Complete(s *model.Stack) Workload {
	w := l.For(s)
	s.ServiceName = w.ServiceName(s.Name)
	s.SpecGeneration = w.SpecGeneration(s.Stack)
	return w
}

// Templates returns all the pod templates of an application.
func (l List) Templates(application *v1.Application) []*corev1.PodTemplateSpec {
	serving := l.Asked(application).ServingTemplate(application)
	return slices.Compact([]*corev1.PodTemplateSpec{serving, &application.PodTemplate})
}

// CheckNew checks what has to be right before a Stack of some name is made.
// The error starts with a field of the application.
func (l List) CheckNew(stack string, application *v1.Application) error {
	if err := l.CheckSpec(stack, application); err != nil {
		return err
	}
	return cmp.Or(
		apirules.AtLeast("replicas", application.Replicas, 0),
		apirules.AtLeast("minReadySeconds", &application.MinReadySeconds, 0),
		l.Asked(application).CheckNew(application),
	)
}

// CheckSpec checks what has to be right in any Stack, also one that exists or has no pods.
// The error starts with a field of the application.
func (l List) CheckSpec(stack string, application *v1.Application) error {
	asked := l.Asked(application)
	traits := asked.Traits()
	if traits.ChosenBySettings && (application.Workload != "" || l.strayIn(application, asked) != nil) {
		var others []string
		for _, other := range slices.Backward(l) {
			if other != asked {
				others = append(others, other.Traits().Settings)
			}
		}
		return fmt.Errorf("%s takes the place of workload, %s: remove them, and use %s",
			traits.Settings, strings.Join(others, " and "), traits.UpdateSettings)
	}
	return cmp.Or(asked.Validate(stack, application), l.checkStrays(application, asked))
}

// Validate checks that a Stack's spec fits the workload that runs it.
func (l List) Validate(s *model.Stack, running Workload) error {
	application := &s.Spec.Application
	asked := l.Asked(application)
	if running != asked {
		return cannotChange(running.Traits(), asked.Traits())
	}
	if err := l.CheckSpec(s.Name, application); err != nil {
		return fmt.Errorf("spec.%w", err)
	}
	return nil
}

// checkStrays refuses the settings of a workload that is not the one asked for.
func (l List) checkStrays(application *v1.Application, asked Workload) error {
	stray := l.strayIn(application, asked)
	if stray == nil {
		return nil
	}
	traits := stray.Traits()
	if stray == l.Default() {
		return fmt.Errorf("%s is for %ss: use spec.%s", traits.Settings, traits.Name, asked.Traits().UpdateSettings)
	}
	return fmt.Errorf("%[1]s is set, but spec.workload is not %[2]s: set that, or remove spec.%[1]s",
		traits.Settings, traits.Name)
}

// strayIn returns a workload that has settings in an application although another is asked for, or nil.
func (l List) strayIn(application *v1.Application, asked Workload) Workload {
	for _, w := range l {
		if w != asked && w.HasSettings(application) {
			return w
		}
	}
	return nil
}

func cannotChange(running, asked Traits) error {
	const form = "%s, but the Stack runs as %s and cannot change: %s, and ship a new version"
	switch {
	case running.ChosenBySettings:
		return fmt.Errorf(form, "spec."+running.Settings+" is missing", running.Name, "put it back")
	case asked.ChosenBySettings:
		return fmt.Errorf(form, "spec."+asked.Settings+" is set", "a "+running.Name, "remove it")
	}
	return fmt.Errorf(form, "spec.workload is "+asked.Name, "a "+running.Name, "set it back")
}
