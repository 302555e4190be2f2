package deployment_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/workload"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestObserve(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*appsv1.Deployment)
		want func(*workload.State)
	}{
		"at rest": {func(*appsv1.Deployment) {}, func(*workload.State) {}},
		"no replicas mean one": {
			func(d *appsv1.Deployment) { d.Spec.Replicas = nil },
			func(s *workload.State) { s.Size = 1 },
		},
		"few are updated": {
			func(d *appsv1.Deployment) { d.Status.UpdatedReplicas = 1 },
			func(s *workload.State) { s.Updated, s.UpdatedReady = 1, 1 },
		},
		"only the old pod is ready": {
			func(d *appsv1.Deployment) {
				d.Status = appsv1.DeploymentStatus{
					ObservedGeneration: d.Generation, Replicas: 2, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
				}
			},
			func(s *workload.State) { s.Replicas, s.Updated, s.Ready, s.Available, s.UpdatedReady = 2, 1, 1, 1, 0 },
		},
		"few are ready": {
			func(d *appsv1.Deployment) { d.Status.ReadyReplicas = 2 },
			func(s *workload.State) { s.Ready, s.UpdatedReady = 2, 2 },
		},
		"some are ending": {
			func(d *appsv1.Deployment) { d.Status.TerminatingReplicas = new(int32(2)) },
			func(s *workload.State) { s.Terminating = 2 },
		},
		"the status is of an earlier spec": {
			func(d *appsv1.Deployment) { d.Generation++ },
			func(s *workload.State) { s.Observed = false },
		},
		"it is being deleted": {
			func(d *appsv1.Deployment) { d.DeletionTimestamp = fixtures.Ago(0) },
			func(s *workload.State) { s.Observed = false },
		},
	} {
		app := fixtures.NewApp(fixtures.Version{Pods: 3})
		c.edit(app.Stacks[0].Deployment)
		want := workload.State{
			Exists: true, Current: true, Observed: true, Selector: app.Stacks[0].Labels,
			Size: 3, Replicas: 3, Ready: 3, Updated: 3, UpdatedReady: 3, Available: 3,
		}
		c.want(&want)
		fixtures.Expect(t, name, deployment.Workload{}.Observe(&app.Container().Stacks[0]), want)
	}
}

func TestPlan(t *testing.T) {
	const (
		update      = "update Deployment app-v1"
		restartedAt = "kubectl.kubernetes.io/restartedAt"
	)
	recreate := appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	for name, c := range map[string]struct {
		edit func(*fixtures.Stack)
		plan string
		// want turns the live spec into the one that is to be written.
		want func(*appsv1.DeploymentSpec, *fixtures.Stack)
	}{
		"what a webhook has added to the template stays": {edit: func(*fixtures.Stack) {}},
		"the server's defaults in a strategy stay": {edit: func(s *fixtures.Stack) {
			s.Spec.Strategy = &appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType}
			s.Deployment.Spec.Strategy = *s.Spec.Strategy
			s.Deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{}
		}},
		"a resize keeps the template": {
			edit: func(s *fixtures.Stack) { s.Run(1, 1) }, plan: update,
			want: func(spec *appsv1.DeploymentSpec, _ *fixtures.Stack) { spec.Replicas = new(int32(3)) },
		},
		"a strategy is repaired": {
			edit: func(s *fixtures.Stack) { s.Spec.Strategy = &recreate }, plan: update,
			want: func(spec *appsv1.DeploymentSpec, _ *fixtures.Stack) { spec.Strategy = recreate },
		},
		"minReadySeconds is repaired": {
			edit: func(s *fixtures.Stack) { s.Spec.MinReadySeconds = 5 }, plan: update,
			want: func(spec *appsv1.DeploymentSpec, _ *fixtures.Stack) { spec.MinReadySeconds = 5 },
		},
		"an inherited Deployment is not repaired": {plan: "app-v1 Warning Drifted", edit: func(s *fixtures.Stack) {
			s.Spec.MinReadySeconds = 5
			delete(s.Deployment.Annotations, v1.AnnotationManagedKeys)
		}},
		"a new spec replaces all of the template but the time of a restart": {
			edit: func(s *fixtures.Stack) { s.Generation++ }, plan: update,
			want: func(spec *appsv1.DeploymentSpec, s *fixtures.Stack) {
				spec.Template = s.Spec.PodTemplate
				spec.Template.Labels = s.Labels
				spec.Template.Annotations = map[string]string{restartedAt: "noon"}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			app := fixtures.NewApp(fixtures.Version{Pods: 3})
			s := app.Stacks[0]
			s.Deployment.Annotations[v1.AnnotationManagedKeys] = "{}"
			s.Deployment.Spec.Template.Annotations = map[string]string{restartedAt: "noon", "injected": "yes"}
			c.edit(s)
			b := app.Scope().Builder()
			deployment.Workload{}.Plan(b, &b.Container.Stacks[0], workload.Target{Replicas: 3})
			fixtures.Expect(t, "plan", fixtures.Summary(b.Set), c.plan)
			for _, w := range b.Writes {
				want := s.Deployment.Spec.DeepCopy()
				c.want(want, s)
				got, _ := w.Want.(*appsv1.Deployment)
				fixtures.Expect(t, "spec", string(change.Encode(got.Spec)), string(change.Encode(want)))
			}
		})
	}
}
