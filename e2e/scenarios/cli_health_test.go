package scenarios

import (
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// leaveReady gives a fault to all but some pods of a version, and waits until its Stack counts just those.
func (a *app) leaveReady(version string, ready int, fault string) {
	a.t.Helper()
	for _, pod := range a.podsOfVersion(version)[ready:] {
		a.directPod(pod.Name, nodes.FaultAnnotation, fault)
	}
	a.eventually(func(t *assert.CollectT) {
		assert.EqualValues(t, ready, a.stack(t, a.name+"-"+version).Status.ReadyReplicas)
	})
}

// awaitShown repeats a command that only looks until it prints some texts.
func (u *cliUser) awaitShown(line string, parts ...string) {
	u.t.Helper()
	u.eventually(func(t *assert.CollectT) {
		r := u.begin(line)
		require.Zero(t, r.finish(), r.text())
		for _, part := range parts {
			assert.Contains(t, r.text(), part)
		}
	})
}

func TestCLIAlwaysHasAWayOutOfARelease(t *testing.T) {
	a := newScenario(t).deployReleased(`steps: [{weight: 60, approve: true}]`, replicas(6))
	u := a.newCLIUser("watch", "patch")
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)

	// One unready pod of the stable Stack holds neither the withdrawal nor the abort.
	a.leaveReady("v1", 5, nodes.Unready)
	a.leaveReady("v2", 0, nodes.Unready)
	a.awaitWeights(weights{"v1": 100})
	u.awaitShown("kubectl stackset status app", "waiting for app-v2 to recover by", "losses of health: 1, with 2 allowed")
	u.awaitShown("kubectl stackset list", "app-v2 is unhealthy, and has until")
	assert.Equal(t, "Degraded", a.healthInArgoCD(t))
	u.expect("kubectl stackset approve app", 7, "app-v2 is unhealthy: wait for it to recover, or abort")
	u.expect("kubectl stackset abort app", 0)
	assert.NotContains(t, u.expect("kubectl stackset status app", 0, "Abort"), "to recover")
	u.expect("kubectl stackset wait app --version v2", 6, "AbortedByCommand")

	// A stable Stack that has lost most pods takes no more from a candidate that serves, until it is forced to.
	a.update(version("v3"))
	a.awaitApprovalOf("v3", 1)
	a.leaveReady("v1", 2, nodes.Unready)
	u.expect("kubectl stackset abort app", 0)
	u.awaitShown("kubectl stackset status app", "60% of the traffic to return to app-v1", "at once with abort --force")
	u.awaitShown("kubectl stackset history app", "it has yet to take 60% of the traffic back")
	a.awaitMetric("stackset_stackset_warning", model.LabelSet{"reason": "CapacityShort"}, 1)
	stable, moved := u.begin("kubectl stackset wait app --version v1"), u.begin("kubectl stackset traffic app --wait")
	u.awaitOutput(stable, "abort --force")
	u.awaitOutput(moved, "abort --force")
	byHand := u.begin("kubectl stackset traffic app v3 0 --wait")
	u.awaitOutput(byHand, "abort --force")
	u.expect("kubectl stackset rollback app --force -o json", 0, `"stack": "app-v1"`, `"force": true`)
	stable.expect(0, "app-v1 is stable")
	moved.expect(0)
	byHand.expect(0)
	assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
}

func TestCLIWhenAPromotedVersionCrashes(t *testing.T) {
	s := newScenario(t)
	a := s.deployReleased(`watch: {duration: 1h}`, replicas(2))
	u := a.newCLIUser("watch", "patch")

	a.update(version("v2"))
	watched := u.begin("kubectl stackset wait app --version v2")
	u.awaitOutput(watched, "the watch to end at")
	u.awaitShown("kubectl stackset list", "Watching   watch", "app-v2 is watched until")
	assert.Equal(t, "Progressing", a.healthInArgoCD(t))
	a.leaveReady("v2", 0, nodes.Crash)
	watched.expect(6, "app-v2 is rolled back (Unhealthy): app-v2 turned unhealthy during its watch")
	a.awaitWeights(weights{"v1": 100})

	a.update(version("v3"), s.releasePlan(`{}`))
	u.expect("kubectl stackset wait app --version v3", 0, "app-v3 is stable")
	a.awaitStable("v3")
	setImage := func(image string) {
		a.update(func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = image })
	}
	shipped := a.stack(t, "app-v3").Spec.PodTemplate.Spec.Containers[0].Image
	setImage("edited")
	u.expect("kubectl stackset wait app --version v3", 3, "an edit has had no effect")
	setImage(shipped)

	a.leaveReady("v3", 0, nodes.Crash)
	u.awaitShown("kubectl stackset status app", "The command rollback returns to app-v1")
	assert.Equal(t, "Degraded", a.healthInArgoCD(t))
	dead := u.begin("kubectl stackset wait app --version v3")
	u.awaitOutput(dead, "app-v3 has traffic and no ready pods")
	u.expect("kubectl stackset rollback app", 0, "the rollback to app-v1 is accepted")
	dead.expect(6, "it was rolled back to app-v1")
	u.expect("kubectl stackset wait app --version v1", 0)
	assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
}

func (a *app) healthInArgoCD(t *testing.T) string {
	t.Helper()
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(a.stackSet(t))
	require.NoError(t, err)
	status, _ := assess(t, readFile(t, "docs/install/argocd/health.lua"), object)
	return status
}
