package behaviour_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAStackThatCannotWorkIsNotMade(t *testing.T) {
	const pods = "spec.stackTemplate.spec.podTemplate.spec."
	for fields, want := range map[string]string{
		`version: V2`: `spec.stackTemplate.spec.version is "V2": use lower-case letters, digits, dashes and dots`,
		`{workload: CloneSet, version: ` + strings.Repeat("v", 54) + `}`: "has 58 characters and a CloneSet's may have 52",
		`{workload: CloneSet, strategy: {}}`:                             "strategy is for Deployments",
		`replicas: -1`:                                                   "spec.replicas is -1: give 0 or more",
		`podTemplate: {spec: {restartPolicy: Never}}`:                    pods + `restartPolicy is "Never"`,
		`podTemplate: {spec: {containers: [{name: App}]}}`:               pods + `containers[0].name is "App"`,
		`service: {ports: [{port: 80}, {port: 81}]}`:                     "service.ports[0].name is missing",
		`service: {ports: [{port: 81}]}`:                                 `backendPort "80" is no port of the Service`,
		`autoscaler: {minReplicas: 3, maxReplicas: 2, metrics: []}`:      "autoscaler.maxReplicas is 2: give 3 or more",
	} {
		t.Run(fields, func(t *testing.T) {
			f := deploy(t)
			f.change(sim.Version("v2"), template(fields))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, want)
			f.wantAll(model.KindStack, "app-v1")
			f.wantWeights(sim.Split{"v1": 100})
		})
	}
}

func TestAnUpdateThatCannotWorkLeavesTheStackAlone(t *testing.T) {
	f := deploy(t, spec(`stackTemplate: {onChange: Update}`))
	f.change(withImage("app "))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "stays as it is", "containers[0].image")
	wantEqual(t, "image", f.stack("v1").Spec.PodTemplate.Spec.Containers[0].Image, "app")
}

// A webhook may complete a template, so the rules for new Stacks must not reach one that runs.
func TestTheRulesForNewStacksSpareOneThatExists(t *testing.T) {
	f := deploy(t)
	edit(f, "app-v1", func(stack *v1.Stack) {
		stack.Spec.PodTemplate.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "injected", MountPath: "/a"}}
	})
	f.wantHealthy(f.stack("v1"))
}

func TestAFaultThatARunningStackHasTooIsNotRefused(t *testing.T) {
	mounts := func(volume string) []corev1.VolumeMount { return []corev1.VolumeMount{{Name: volume, MountPath: "/a"}} }
	mounting := func(volume string) sim.Option {
		return func(set *v1.StackSet) {
			set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].VolumeMounts = mounts(volume)
		}
	}
	f := deploy(t)
	edit(f, "app-v1", func(stack *v1.Stack) {
		stack.Spec.PodTemplate.Spec.Containers[0].VolumeMounts = mounts("injected")
	})

	f.change(sim.Version("v2"), mounting("misspelt"))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "misspelt")
	f.change(mounting("injected"))
	f.wantHealthy(f.stack("v2"))
}

func TestTheProgressDeadlineStaysAboveMinReadySeconds(t *testing.T) {
	f := deploy(t, template(`minReadySeconds: 599`))
	deadline := func() *int32 { return get[*appsv1.Deployment](f, "app-v1").Spec.ProgressDeadlineSeconds }
	if got := deadline(); got != nil && *got != 600 {
		t.Errorf("the deadline is %d, want the default", *got)
	}
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.MinReadySeconds = 600 })
	wantEqual(t, "the deadline", deadline(), new(int32(1200)))
}

func TestAStackWithNoPortAndNoRouteNeedsNoService(t *testing.T) {
	f := deploy(t, sim.Unrouted, template(`podTemplate: {spec: {containers: [{name: app, ports: []}]}}`))
	f.wantHealthy(f.stack("v1"))
	f.wantAll(model.KindService)
}

func TestAMinimumOfZero(t *testing.T) {
	queue := template(`autoscaler: {minReplicas: 0, maxReplicas: 5, ` +
		`metrics: [{type: AmazonSQS, average: "10", queue: {name: jobs, region: eu-central-1}}]}`)
	t.Run("counts as 1", func(t *testing.T) {
		f := deploy(t, sim.Replicas(1), queue)
		wantEqual(t, "minReplicas", *f.hpa("v1").Spec.MinReplicas, 1)
		f.wantCondition(f.stack("v1"), v1.ConditionWarning, v1.ReasonSizeLimited, "minReplicas is 0")
		wantEqual(t, "readyStacks", f.set().Status.ReadyStacks, 1)
	})
	t.Run("stays with no replicas", func(t *testing.T) {
		f := deploy(t, sim.Replicas(0), queue)
		wantEqual(t, "minReplicas", *f.hpa("v1").Spec.MinReplicas, 0)
	})
}

func TestATemplateWithoutReplicasLeavesThemAlone(t *testing.T) {
	for _, onChange := range []string{"NewStack", "Update"} {
		for name, workload := range map[string]string{"pods": `{}`, "groups": `group: {size: 2}`} {
			t.Run(onChange+" "+name, func(t *testing.T) {
				f := deploy(t, spec(`stackTemplate: {onChange: `+onChange+`}`), template(`replicas: null`), template(workload))
				edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Replicas = new(int32(3)) })
				wantEqual(t, "replicas", f.stack("v1").Status.Replicas, 3)
				f.wantAll(model.KindStack, "app-v1")
			})
		}
	}
}
