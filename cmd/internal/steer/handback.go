package steer

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/view"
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
	// ReleaseKept means that spec.workloadRef needs the release, which is left as it is.
	ReleaseKept ReleaseState = "Kept"
)

// Obstacle is a field that stackset-controller would not honour.
type Obstacle struct {
	// Stack is empty if the field is the StackSet's.
	Stack  string `json:"stack,omitempty"`
	Field  string `json:"field"`
	Remedy string `json:"remedy"`
}

// NewHandback looks an application over. Weights that the removal of spec.release has frozen count as a release.
func NewHandback(a *view.App) Handback {
	h := Handback{Name: a.Set.Name, Namespace: a.Set.Namespace, Release: NoRelease, Obstacles: obstacles(a)}
	switch {
	case a.Set.DeletionTimestamp != nil:
	case a.Set.Spec.WorkloadRef != nil:
		h.Release = ReleaseKept
	case a.Set.Spec.Release != nil || !release.FollowsSpecTraffic(a.Set):
		actual, precision := a.ActualWithoutArms(), traffic.PrecisionOf(a.Set)
		h.Release = ReleasePresent
		h.Traffic = entriesOf(a, a.SharesOf(actual))
		h.Rounded = precision.Fitting(actual...) > precision
	case a.Set.Status.Release != nil:
		h.Release = ReleaseEnding
	}
	return h
}

func obstacles(a *view.App) []Obstacle {
	if a.Set.Spec.WorkloadRef != nil {
		return []Obstacle{{Field: "spec.workloadRef", Remedy: "remove the StackSet with the detach command"}}
	}
	obstacles := []Obstacle{}
	for _, found := range builtin.Routers().Obstacles(a.Set) {
		obstacles = append(obstacles, Obstacle{Field: found.Field, Remedy: found.Remedy})
	}
	obstacles = append(obstacles, routeObstaclesOfStacks(a)...)
	obstacles = append(obstacles, templateObstacles(a)...)
	note := func(found bool, field, remedy string) {
		if found {
			obstacles = append(obstacles, Obstacle{Field: field, Remedy: remedy})
		}
	}
	spec, template := &a.Set.Spec, &a.Set.Spec.StackTemplate
	note(spec.TrafficPrecision > 0, "spec.trafficPrecision", "round the weights to whole percents, and remove it")
	note(spec.StackLifecycle.DrainSeconds != nil, "spec.stackLifecycle.drainSeconds", "remove it")
	note(spec.Replicas != nil, "spec.replicas", "give each Stack that size, and remove it with whatever scales it")
	note(spec.Failover, "spec.failover", "remove it, and move the weight of a failing Stack by hand")
	note(len(spec.Notify) > 0, "spec.notify", "remove it, as stackset-controller tells no receiver")
	const onChange = "spec.stackTemplate.onChange"
	note(template.OnChange == v1.OnChangeNewStack, onChange, "remove it together with a new version")
	note(template.OnChange == v1.OnChangeUpdate, onChange, "remove it, and give each edit a new version")

	// stackset-controller has only the default workload.
	inherited, asked := builtin.Workloads().Default(), builtin.Workloads().Asked(&template.Spec.Application)
	note(asked != inherited, "spec.stackTemplate.spec."+asked.Traits().ChosenBy(),
		"ship a version that is a "+inherited.Traits().Name)
	isInline := func(resource v1.ConfigurationResource) bool { return resource.ConfigMap != nil }
	note(slices.ContainsFunc(template.Spec.ConfigurationResources, isInline),
		"spec.stackTemplate.spec.configurationResources[].configMap",
		"create the ConfigMap yourself, and use configMapRef")
	for _, s := range a.Stacks {
		if s.Live() && s.Status.Stopped {
			obstacles = append(obstacles, Obstacle{
				Stack: s.Name, Field: "status.stopped", Remedy: "delete the Stack, which would go back to work",
			})
		}
		if running := a.Workload(s); s.Live() && running != inherited {
			obstacles = append(obstacles, Obstacle{
				Stack:  s.Name,
				Field:  "spec." + running.Traits().ChosenBy(),
				Remedy: "move its traffic to a " + inherited.Traits().Name + ", and delete the Stack",
			})
		}
	}
	return obstacles
}

func routeObstaclesOfStacks(a *view.App) []Obstacle {
	var obstacles []Obstacle
	for _, s := range a.Stacks {
		if !s.Live() {
			continue
		}
		for _, found := range builtin.Routers().StackObstacles(s.Stack) {
			obstacles = append(obstacles, Obstacle{Stack: s.Name, Field: found.Field, Remedy: found.Remedy})
		}
	}
	return obstacles
}
