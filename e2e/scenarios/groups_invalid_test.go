package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// awaitStall waits until the StackSet, or a Stack of it, is stalled for a reason with a message that contains text.
func (a *app) awaitStall(stack string, reason zv1.Reason, text string) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		var stalled metav1.Condition
		if stack == "" {
			set := a.stackSet(t)
			stalled = requireCondition(t, set, set.Status.Observation, zv1.ConditionStalled)
		} else {
			object := a.stack(t, stack)
			stalled = requireCondition(t, object, object.Status.Observation, zv1.ConditionStalled)
		}
		assert.EqualValues(t, reason, stalled.Reason)
		assert.Contains(t, stalled.Message, text)
	})
}

func TestGroupsKeepRunningThroughBadInput(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", inPlace, s.grouped(`size: 4`))
	before, good := s.podIdentities(t), a.stackSet(t).Spec.StackTemplate
	restore := func(set *zv1.StackSet) { set.Spec.StackTemplate = *good.DeepCopy() }

	for fields, named := range map[string]string{
		`size: 0`: "group.size", `subGroup: {size: 0}`: "subGroup.size", `restartPolicy: Sometimes`: "restartPolicy",
		`rollingUpdate: {maxSurge: 200%}`: "maxSurge", `rollingUpdate: {partition: -1}`: "partition",
	} {
		set := a.stackSet(t)
		set.Name, set.ResourceVersion = "refused", ""
		s.grouped(fields)(set)
		_, err := s.cluster.Zalando.ZalandoV1().StackSets(s.namespace).Create(t.Context(), set, metav1.CreateOptions{})
		assert.True(t, apierrors.IsInvalid(err), "%s: %v", fields, err)
		assert.ErrorContains(t, err, named)
	}

	a.underLoad(func() {
		for text, bad := range map[string]edit{
			"group.subGroup.size is 4":   s.grouped(`size: 6, subGroup: {size: 4}`),
			"group.exclusiveTopology":    s.grouped(`exclusiveTopology: "no label"`),
			"shorten the version":        version(strings.Repeat("v", 56)),
			"cannot change its workload": func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.Group = nil },
		} {
			a.update(restore, bad)
			a.awaitStall("", zv1.ReasonInvalidSpec, text)
		}
		a.update(restore)
		a.await(zv1.ConditionReady)

		// An edit of the Stack itself passes no check of the template.
		a.update(onTemplateChange(zv1.OnChangeIgnore))
		s.patchObject(stacks, "app-v1", `{"spec": {"group": {"size": 6, "subGroup": {"size": 4}}}}`)
		a.awaitStall("app-v1", zv1.ReasonInvalidSpec, "spec.group.subGroup.size is 4")
		s.patchObject(stacks, "app-v1", `{"spec": {"group": null}}`)
		a.awaitStall("app-v1", zv1.ReasonInvalidSpec, "spec.group is missing")
		s.assertRests()
		s.patchObject(stacks, "app-v1", `{"spec": {"group": {"size": 4}}}`)
		a.awaitStack("v1", zv1.ConditionReady)
	})

	assert.Equal(t, before, s.podIdentities(t))
	assert.Equal(t, []string{"app-v1"}, s.names(t, stacks))
	assert.Empty(t, s.names(t, deployments))
}

func TestGroupLeavesAForeignPodOfItsNameAlone(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", inPlace, s.grouped(`size: 2`))
	_, err := s.cluster.Kube.CoreV1().Pods(s.namespace).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "app-v1-1-1"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "theirs", Image: "theirs"}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	before := s.podIdentities(t)

	a.update(replicas(2))

	a.awaitStall("app-v1", zv1.ReasonNameTaken, "app-v1-1-1")
	assert.Empty(t, s.replaced(t, before))
	assert.Empty(t, s.pod(t, "app-v1-1-1").OwnerReferences)
	s.awaitPublished("app-v1-serve", "app-v1-0")

	s.deletePod("app-v1-1-1")
	s.awaitGroups("app-v1", 2)
	assert.Equal(t, []string{"app-v1-1-1"}, s.replaced(t, before))
}

func TestGroupsKeepServingWithTheFlagOff(t *testing.T) {
	s := newGroupScenario(t)
	a := s.deploy("app", s.grouped(`size: 2`))
	before := s.podIdentities(t)

	a.underLoad(func() {
		require.NoError(t, s.daemon.Stop(patiently(t)))
		plain := s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace})
		s.start(plain)
		a.awaitStall("app-v1", zv1.ReasonFeatureOff, groupsFlag)
		s.create("fresh", s.grouped(`size: 2`)).awaitStall("fresh-v1", zv1.ReasonFeatureOff, groupsFlag)
		s.awaitPasses(3)
		assert.Equal(t, before, s.podIdentities(t))

		require.NoError(t, plain.Stop(patiently(t)))
		s.start(s.daemon)
		a.awaitStack("v1", zv1.ConditionReady)
		s.awaitGroups("fresh-v1", 1)
	})

	assert.Empty(t, s.replaced(t, before))
}
