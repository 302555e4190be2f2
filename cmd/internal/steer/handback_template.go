package steer

import (
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/autoscaler"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// templateObstacles lists the budgets, metrics and versions that stackset-controller would not honour.
func templateObstacles(a *view.App) []Obstacle {
	spec := &a.Set.Spec.StackTemplate.Spec
	obstacles := applicationObstacles("", "spec.stackTemplate.spec.", &spec.Application)
	// It would look for a Stack that has the dots in its name.
	if strings.Contains(spec.Version, ".") && a.Index(a.Set.Name+"-"+spec.Version) < 0 {
		obstacles = append(obstacles, Obstacle{Field: "spec.stackTemplate.spec.version", Remedy: "ship one without dots"})
	}
	misspelt := func(entry v1.DesiredTraffic) bool { return a.StackMeant(entry.StackName) != entry.StackName }
	if slices.ContainsFunc(a.Set.Spec.Traffic, misspelt) {
		obstacles = append(obstacles, Obstacle{Field: "spec.traffic[].stackName", Remedy: "write dashes for the dots"})
	}
	for _, s := range a.Stacks {
		if s.Live() {
			obstacles = append(obstacles, applicationObstacles(s.Name, "spec.", &s.Spec.Application)...)
		}
	}
	return obstacles
}

func applicationObstacles(stack, path string, application *v1.Application) []Obstacle {
	var obstacles []Obstacle
	if application.DisruptionBudget != nil {
		obstacles = append(obstacles, Obstacle{
			Stack: stack, Field: path + "disruptionBudget", Remedy: "remove it, and create a PodDisruptionBudget yourself",
		})
	}
	if application.Autoscaler != nil && slices.ContainsFunc(application.Autoscaler.Metrics, autoscaler.IsNative) {
		obstacles = append(obstacles, Obstacle{
			Stack: stack, Field: path + "autoscaler.metrics[].type", Remedy: "remove those of Pods, Object and External",
		})
	}
	return obstacles
}
