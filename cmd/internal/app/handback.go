package app

import (
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Handback is what it takes to give one StackSet back to stackset-controller.
type Handback struct {
	Name      string       `json:"name"`
	Namespace string       `json:"namespace"`
	Release   ReleaseState `json:"release"`
	// Traffic is the actual weights, which take the release's place.
	Traffic []v1.DesiredTraffic `json:"traffic,omitempty"`
	// Rounded means that spec.trafficPrecision cannot hold them, so that a little traffic moves.
	Rounded   bool       `json:"rounded,omitempty"`
	Obstacles []Obstacle `json:"obstacles"`
}

// ReleaseState says how far the end of a release has come.
type ReleaseState string

// The states of a release that is being ended.
const (
	NoRelease      ReleaseState = "None"
	ReleasePresent ReleaseState = "Present"
	// ReleaseEnding means that spec.release is removed, and that the controller has not confirmed it.
	ReleaseEnding ReleaseState = "Ending"
	ReleaseEnded  ReleaseState = "Ended"
)

// Obstacle is a field that stackset-controller would not honour.
type Obstacle struct {
	// Stack is empty if the field is the StackSet's.
	Stack  string `json:"stack,omitempty"`
	Field  string `json:"field"`
	Remedy string `json:"remedy"`
}

// Handback looks the application over. Weights that the removal of spec.release has frozen count as a release.
func (a *App) Handback() Handback {
	h := Handback{Name: a.Set.Name, Namespace: a.Set.Namespace, Release: NoRelease, Obstacles: a.obstacles()}
	switch {
	case a.Set.DeletionTimestamp != nil:
	case a.Set.Spec.Release != nil || !a.trafficCounts():
		actual, precision := a.actualWithoutArms(), traffic.PrecisionOf(a.Set)
		h.Release, h.Traffic, h.Rounded = ReleasePresent, a.entries(a.sharesOf(actual)), precision.Fitting(actual...) > precision
	case a.Set.Status.Release != nil:
		h.Release = ReleaseEnding
	}
	return h
}

// HandbackProgress says what the end of a release still waits for. The controller
// reports on a generation only after the writes that take back the release's sizes and routes.
func (a *App) HandbackProgress() (pending string, err error) {
	switch {
	case a.Set.Spec.Release != nil:
		return "", Fail(Superseded, "spec.release of StackSet %s is back: remove it from Git first", a.Set.Name)
	case a.Set.Status.Release != nil || stale(a.Set, &a.Set.Status.Observation):
		return fmt.Sprintf("the controller has not ended the release of %s yet", a.Set.Name), nil
	}
	return "", nil
}

func (a *App) obstacles() []Obstacle {
	obstacles := []Obstacle{}
	note := func(found bool, field, remedy string) {
		if found {
			obstacles = append(obstacles, Obstacle{Field: field, Remedy: remedy})
		}
	}
	spec, template := &a.Set.Spec, &a.Set.Spec.StackTemplate
	note(a.Set.Annotations[v1.AnnotationTrafficSegments] == "central", "metadata.annotations["+v1.AnnotationTrafficSegments+"]",
		"set it to true, and let the conversion finish")
	note(spec.TrafficPrecision > 0, "spec.trafficPrecision", "round the weights to whole percents, and remove it")
	note(spec.StackLifecycle.DrainSeconds != nil, "spec.stackLifecycle.drainSeconds", "remove it")
	note(template.OnChange == v1.OnChangeNewStack, "spec.stackTemplate.onChange", "remove it together with a new version")
	note(template.OnChange == v1.OnChangeUpdate, "spec.stackTemplate.onChange", "remove it, and give each edit a new version")
	note(template.Spec.Workload == v1.WorkloadCloneSet, "spec.stackTemplate.spec.workload", "ship a version that is a Deployment")
	note(template.Spec.Group != nil, "spec.stackTemplate.spec.group", "ship a version that is a Deployment")
	note(slices.ContainsFunc(template.Spec.ConfigurationResources, func(resource v1.ConfigurationResource) bool { return resource.ConfigMap != nil }),
		"spec.stackTemplate.spec.configurationResources[].configMap", "create the ConfigMap yourself, and use configMapRef")
	for _, s := range a.Stacks {
		const remedy = "move its traffic to a Deployment, and delete the Stack"
		switch {
		case !s.Eligible():
		case grouped(s.Stack):
			obstacles = append(obstacles, Obstacle{Stack: s.Name, Field: "spec.group", Remedy: remedy})
		case s.Spec.Workload == v1.WorkloadCloneSet:
			obstacles = append(obstacles, Obstacle{Stack: s.Name, Field: "spec.workload", Remedy: remedy})
		}
	}
	return obstacles
}
