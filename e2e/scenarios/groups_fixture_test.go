package scenarios

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	groupsFlag = "--enable-group-support"
	gangsFlag  = "--enable-gang-support"
)

var volumeClaims = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")

// roleWith is the role in docs/install, with some of its components.
func roleWith(t *testing.T, components ...string) (rules []rbacv1.PolicyRule) {
	t.Helper()
	files := []string{shared.Path("docs/install/rbac.yaml")}
	for _, component := range components {
		files = append(files, shared.Path("docs/install/components/"+component+"/rbac.yaml"))
	}
	objects, err := manifest.Read(files...)
	require.NoError(t, err)
	roles, err := manifest.OfKind[rbacv1.ClusterRole](objects, "ClusterRole")
	require.NoError(t, err)
	require.Len(t, roles, len(files))
	for _, role := range roles {
		rules = append(rules, role.Rules...)
	}
	return rules
}

func newGroupScenario(t *testing.T, flags ...string) *scenario {
	t.Helper()
	return newGroupScenarioOn(t, shared, flags...)
}

// newGroupScenarioOn also fails if the shipped role does not allow a write.
func newGroupScenarioOn(t *testing.T, cluster *sandbox.Cluster, flags ...string) *scenario {
	t.Helper()
	t.Parallel()
	s := newNamespace(t, cluster)
	components := []string{"groups"}
	if slices.Contains(flags, gangsFlag) {
		components = append(components, "gangs")
	}
	s.startWithRole(roleWith(t, components...), append(flags, groupsFlag)...)
	// Until then every pod is forbidden, whoever makes it.
	s.eventually(func(t *assert.CollectT) {
		get(s.t.Context(), t, cluster.Kube.CoreV1().ServiceAccounts(s.namespace), "default")
	})
	t.Cleanup(func() {
		for _, write := range s.daemon.API.Writes() {
			assert.NotEqual(t, http.StatusForbidden, write.Status, "%s", write)
		}
	})
	return s
}

// grouped sets fields of spec.group, given in YAML's flow style. Others stay.
func (s *scenario) grouped(fields string) edit {
	return func(set *zv1.StackSet) {
		template := &set.Spec.StackTemplate.Spec
		if template.Group == nil {
			template.Group = new(zv1.Group)
		}
		require.NoError(s.t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), template.Group))
	}
}

var inPlace = onTemplateChange(zv1.OnChangeUpdate)

// leaderAnnotation gives leaders a template of their own: the workers', with an annotation.
func leaderAnnotation(key, value string) edit {
	return func(set *zv1.StackSet) {
		template := &set.Spec.StackTemplate.Spec
		template.Group.LeaderTemplate = template.PodTemplate.DeepCopy()
		template.Group.LeaderTemplate.Annotations = map[string]string{key: value}
	}
}

func (s *scenario) listPods(t require.TestingT) []corev1.Pod {
	list, err := s.cluster.Kube.CoreV1().Pods(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}

// identities are UIDs by name.
type identities map[string]types.UID

func (s *scenario) podIdentities(t require.TestingT) identities {
	found := identities{}
	for _, pod := range s.listPods(t) {
		found[pod.Name] = pod.UID
	}
	return found
}

// replaced lists the pods of before that have given their name to another, and requires that none is just gone.
func (s *scenario) replaced(t require.TestingT, before identities) (names []string) {
	now := s.podIdentities(t)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		require.Contains(t, now, name)
		if now[name] != before[name] {
			names = append(names, name)
		}
	}
	return names
}

func (s *scenario) awaitReplaced(before identities, names ...string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.ElementsMatch(t, names, s.replaced(t, before)) })
}

func (s *scenario) deletePod(name string) {
	s.t.Helper()
	require.NoError(s.t, s.cluster.Kube.CoreV1().Pods(s.namespace).Delete(s.t.Context(), name, metav1.DeleteOptions{}))
}

// directPod sets an annotation of package nodes on a pod that exists.
func (s *scenario) directPod(name, key, value string) {
	s.t.Helper()
	s.patchObject(pods, name, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value))
}

// awaitGroups waits until a Stack has just n groups, all ready.
func (s *scenario) awaitGroups(name string, n int32) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		stack := s.stack(t, name)
		requireCondition(t, stack, stack.Status.Observation, zv1.ConditionAvailable)
		assert.Equal(t, []int32{n, n}, []int32{stack.Status.Replicas, stack.Status.ReadyReplicas})
	})
}

func (s *scenario) groupStatus(t require.TestingT, stack string, index int) zv1.GroupStatus {
	status := s.stack(t, stack).Status.Group
	require.NotNil(t, status)
	require.Greater(t, len(status.Groups), index)
	return status.Groups[index]
}

// published returns the ready endpoints of a Service, from Kubernetes' own EndpointSlices.
func (s *scenario) published(t require.TestingT, service string) (endpoints []discoveryv1.Endpoint) {
	list, err := s.cluster.Kube.DiscoveryV1().EndpointSlices(s.namespace).List(s.t.Context(), metav1.ListOptions{
		LabelSelector: discoveryv1.LabelServiceName + "=" + service,
	})
	require.NoError(t, err)
	for _, slice := range list.Items {
		endpoints = append(endpoints, slice.Endpoints...)
	}
	return slices.DeleteFunc(endpoints, func(e discoveryv1.Endpoint) bool { return !*e.Conditions.Ready })
}

func (s *scenario) publishedPods(t require.TestingT, service string) (names []string) {
	for _, endpoint := range s.published(t, service) {
		names = append(names, endpoint.TargetRef.Name)
	}
	return names
}

func (s *scenario) awaitPublished(service string, pods ...string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.ElementsMatch(t, pods, s.publishedPods(t, service), service) })
}

// eachPodState shows visit the pods whose names have a prefix, as they were after each change to one.
func (s *scenario) eachPodState(prefix string, visit func(pods map[string]*corev1.Pod)) {
	s.t.Helper()
	changes, err := s.history.Changes(patiently(s.t))
	require.NoError(s.t, err)
	state := map[string]*corev1.Pod{}
	for _, change := range changes {
		if change.Resource != pods.Resource || !strings.HasPrefix(change.Name, prefix) {
			continue
		}
		if pod, exists := change.New.(*corev1.Pod); exists {
			state[change.Name] = pod
		} else {
			delete(state, change.Name)
		}
		visit(state)
	}
}

// byGroup sorts pods by the name of their leader.
func byGroup(pods map[string]*corev1.Pod) map[string][]*corev1.Pod {
	groups := map[string][]*corev1.Pod{}
	for _, pod := range pods {
		leader := pod.OwnerReferences[0].Name + "-" + pod.Labels[zv1.LabelGroupIndex]
		groups[leader] = append(groups[leader], pod)
	}
	return groups
}

// mostGroups is the highest number of groups that had a pod at one time.
func (s *scenario) mostGroups() (most int) {
	s.t.Helper()
	s.eachPodState("", func(pods map[string]*corev1.Pod) { most = max(most, len(byGroup(pods))) })
	return most
}

func (a *app) remove() {
	a.t.Helper()
	require.NoError(a.t,
		a.cluster.Zalando.ZalandoV1().StackSets(a.namespace).Delete(a.t.Context(), a.name, metav1.DeleteOptions{}))
}
