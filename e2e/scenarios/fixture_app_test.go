package scenarios

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	appPort      = 8080
	drainSeconds = 2
)

// app is a StackSet, handled as its user would.
type app struct {
	*scenario
	name string
	// host is unique in the cluster, whose scenarios share one router.
	host string
}

// create makes a StackSet at version v1 with one replica and an Ingress.
func (s *scenario) create(name string, edits ...edit) *app {
	s.t.Helper()
	a := &app{scenario: s, name: name, host: name + "." + s.namespace + "." + sandbox.ClusterDomain}
	set := &zv1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{zv1.LabelApplication: name}}}
	set.Spec.Ingress = &zv1.Ingress{Hosts: []string{a.host}, BackendPort: intstr.FromInt32(appPort)}
	set.Spec.StackLifecycle.DrainSeconds = new(int32(drainSeconds))
	set.Spec.StackTemplate.Spec.Version = "v1"
	set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers = []corev1.Container{
		{Name: "app", Image: name, Ports: []corev1.ContainerPort{{ContainerPort: appPort}}},
	}
	for _, change := range edits {
		change(set)
	}
	_, err := s.cluster.Zalando.ZalandoV1().StackSets(s.namespace).Create(s.t.Context(), set, metav1.CreateOptions{})
	require.NoError(s.t, err)
	return a
}

// deploy creates a StackSet and waits until v1 serves.
func (s *scenario) deploy(name string, edits ...edit) *app {
	s.t.Helper()
	a := s.create(name, edits...)
	a.awaitServing()
	return a
}

func (a *app) stackSet(t require.TestingT) *zv1.StackSet {
	return get(a.t.Context(), t, a.cluster.Zalando.ZalandoV1().StackSets(a.namespace), a.name)
}

// update makes all edits in one write.
func (a *app) update(edits ...edit) {
	a.t.Helper()
	require.NoError(a.t, retry.RetryOnConflict(wait.Backoff{Steps: 100}, func() error {
		set := a.stackSet(a.t)
		for _, change := range edits {
			change(set)
		}
		_, err := a.cluster.Zalando.ZalandoV1().StackSets(a.namespace).Update(a.t.Context(), set, metav1.UpdateOptions{})
		return err
	}))
}

// ship adds a version and waits until its Stack is ready.
func (a *app) ship(name string, edits ...edit) {
	a.t.Helper()
	a.update(append(edits, version(name))...)
	a.awaitStack(name, zv1.ConditionReady)
}

// await waits until a condition of the StackSet is true.
func (a *app) await(kind string) (condition metav1.Condition) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		condition = requireCondition(t, set, set.Status.Observation, kind)
	})
	return condition
}

// awaitStack waits until a condition of a version's Stack is true.
func (a *app) awaitStack(version, kind string) (condition metav1.Condition) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		stack := a.stack(t, a.name+"-"+version)
		condition = requireCondition(t, stack, stack.Status.Observation, kind)
	})
	return condition
}

// awaitReplicas waits until a version's Deployment asks for n pods and has them.
func (a *app) awaitReplicas(version string, n int32) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		deployment := a.deployment(t, a.name+"-"+version)
		assert.Equal(t, &n, deployment.Spec.Replicas)
		assert.Equal(t, n, deployment.Status.ReadyReplicas)
	})
}
