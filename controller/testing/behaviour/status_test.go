package behaviour_test

import (
	"testing"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestStatuses(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	f.ReadyAtMost["app-v3"] = 1
	f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v1": 60, "v3": 40}))

	set, stack := f.set().Status, f.stack("v3").Status
	wantEqual(t, "observedGeneration", set.ObservedGeneration, f.set().Generation)
	set.Observation, stack.Observation = v1.Observation{}, v1.Observation{}
	wantEqual(t, "the StackSet's status", set, fromYAML[v1.StackSetStatus](t, `
		stacks: 3
		readyStacks: 2
		stacksWithTraffic: 2
		observedStackVersion: v3
		traffic:
		- {stackName: app-v1, serviceName: app-v1, servicePort: 80, weight: 100}
		- {stackName: app-v2, serviceName: app-v2, servicePort: 80, weight: 0}
		- {stackName: app-v3, serviceName: app-v3, servicePort: 80, weight: 0}`))
	wantEqual(t, "the Stack's status", stack, v1.StackStatus{
		DesiredTrafficWeight: 40,
		Replicas:             2,
		ReadyReplicas:        1,
		UpdatedReplicas:      2,
		DesiredReplicas:      2,
		LabelSelector:        "stack-version=v3,stackset=app",
	})
}
