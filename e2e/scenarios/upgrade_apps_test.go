package scenarios

import (
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// upgradeApp is one StackSet of the cluster that is recorded for each release.
type upgradeApp struct {
	name string
	// first makes the StackSet, and second edits it once that is ready.
	first, second []edit
	// plan is spec.release, or empty.
	plan string
	// stopsAt is the reason for which the release of the second edit waits.
	stopsAt zv1.Reason
	// abort ends the release there.
	abort bool
}

// upgradeApps has each router and workload, and each way in which a release can stand still.
// Add rows and change none: the records of earlier releases name the objects and hashes that these give.
func (s *scenario) upgradeApps() []upgradeApp {
	const (
		halfway = `steps: [{weight: 50, approve: true}]`
		preview = `steps:
- {replicas: 1, weight: 10, match: [{headers: [{name: X-Beta, value: "1"}]}], approve: true}
- {weight: 50, approve: true}`
		batches    = `{autoscaling: Hold, steps: [{replicas: 1, weight: 20, approve: true}, {replicas: 100%}]}`
		experiment = `
analysis: [{template: watch}]
steps:
- experiment:
    arms: [{name: baseline, from: Stable, weight: 10}, {name: canary, from: Candidate, weight: 10}]
    analysis: [{template: endless-job}]`
	)
	v2 := []edit{version("v2")}
	newImage := []edit{containerImage("edited")}
	cpu := utilization(zv1.MetricCPU, 60)
	scaled := autoscaled(2, 6, cpu)
	settings := func(name string) zv1.ConfigurationResource {
		return zv1.ConfigurationResource{ConfigMap: &zv1.InlineConfigMap{Name: name, Data: map[string]string{"a": "b"}}}
	}
	const approval = zv1.ReasonAwaitingApproval

	return []upgradeApp{
		{
			name: "by-hand",
			// Prescaling starts v2 with one pod. With a higher minimum, the HPA would resize it just as traffic moves.
			first:  []edit{addRouteGroup, autoscaled(1, 6, cpu), annotatedWith(zv1.AnnotationPrescale, "true")},
			second: []edit{version("v2"), traffic(weights{"v1": 70, "v2": 30})},
		},
		{name: "ingress", second: v2, plan: preview, stopsAt: approval},
		{name: "routegroup", first: []edit{swapToRouteGroup}, second: v2, plan: preview, stopsAt: approval},
		{name: "central", first: []edit{centralMode, addRouteGroup}, second: v2, plan: halfway, stopsAt: approval},
		{name: "httproute", first: []edit{swapToHTTPRoute}, second: v2, plan: preview, stopsAt: approval},
		{name: "external", first: []edit{swapToExternalIngress}, second: v2, plan: halfway, stopsAt: approval},
		{name: "held", first: []edit{runAsCloneSet, replicas(3), scaled}, second: v2, plan: batches, stopsAt: approval},
		{name: "groups", first: []edit{s.grouped(groupWithClaim)}, second: v2, plan: halfway, stopsAt: approval},
		{name: "timed", second: v2, plan: `steps: [{weight: 25, wait: 15m}]`, stopsAt: zv1.ReasonWaiting},
		{name: "experiment", second: v2, plan: experiment, stopsAt: zv1.ReasonAnalysing},
		{name: "aborted", second: v2, plan: halfway, stopsAt: approval, abort: true},
		{
			name:   "new-stack",
			first:  []edit{onTemplateChange(zv1.OnChangeNewStack), configuredBy(settings("new-stack-v1-settings"))},
			second: newImage, plan: halfway, stopsAt: approval,
		},
		{
			name:   "in-place",
			first:  []edit{onTemplateChange(zv1.OnChangeUpdate), configuredBy(inlineCredentials("in-place-v1-tokens"))},
			second: newImage,
		},
		{name: "ignored-edit", second: newImage},
	}
}

const groupWithClaim = `size: 2, volumeClaimTemplates: [
  {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

func swapToExternalIngress(set *zv1.StackSet) {
	set.Spec.Routing = zv1.Routing{ExternalIngress: &zv1.ExternalIngress{BackendPort: intstr.FromInt32(appPort)}}
}

func runAsCloneSet(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Workload = zv1.WorkloadCloneSet }

// runUpgradeApps has the scenario's daemon bring every app to where it stands still.
func (s *scenario) runUpgradeApps() {
	s.t.Helper()
	s.applyTemplate("watch", `metrics: [{name: score, interval: 2s, successCondition: result > 0.5,
  web: {endpoint: judge, jsonPath: "{.scores[*]}"}}]`)
	s.applyTemplate("endless-job", `metrics: [{name: job, job: {template: {
  metadata: {annotations: {`+nodes.FaultAnnotation+`: `+nodes.NeverFinish+`}},
  spec: {restartPolicy: Never, containers: [{name: job, image: job}]}}}}]`)

	table := s.upgradeApps()
	apps := make([]releasedApp, len(table))
	for i, row := range table {
		edits := slices.Clone(row.first)
		if row.plan != "" {
			edits = append(edits, s.releasePlan(row.plan))
		}
		apps[i] = releasedApp{s.create(row.name, edits...)}
	}
	for i, row := range table {
		apps[i].await(zv1.ConditionReady)
		apps[i].update(row.second...)
	}
	for i, row := range table {
		row.awaitStandstill(apps[i])
	}
	s.awaitNoPodInTransit()
	s.awaitOnlyMeasurements()
}

func (row upgradeApp) awaitStandstill(a releasedApp) {
	a.t.Helper()
	if row.plan == "" {
		a.await(zv1.ConditionReady)
		return
	}
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		require.Equal(t, row.stopsAt, status.Reason, "%s: %+v", row.name, a.stackSet(t).Status.Conditions)
		assert.NotNil(t, status.StepRoutedAt, row.name)
	})
	if row.stopsAt == zv1.ReasonAnalysing {
		a.awaitStepRun()
	}
	if row.abort {
		a.annotateCommand("abort", a.stackSet(a.t).Status.Release)
		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.awaitReplicas("v2", 0)
	}
}

func (s *scenario) awaitNoPodInTransit() {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		for _, pod := range s.listPods(t) {
			assert.Nil(t, pod.DeletionTimestamp, pod.Name)
			assert.EqualValues(t, "Running", pod.Status.Phase, pod.Name)
		}
	})
}
