package workload_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type stackEdit = func(*model.Stack)

func stackWith(edits ...stackEdit) *model.Stack {
	s := &model.Stack{Stack: fixtures.NewApp(fixtures.Version{Pods: 1}).Stacks[0].Stack}
	for _, edit := range edits {
		edit(s)
	}
	return s
}

func asksCloneSet(s *model.Stack) { s.Spec.Workload = v1.WorkloadCloneSet }
func asksGroups(s *model.Stack)   { s.Spec.Group = &v1.Group{} }

func setsStrategy(s *model.Stack) { s.Spec.Strategy = &appsv1.DeploymentStrategy{} }
func setsCloneSet(s *model.Stack) { s.Spec.CloneSet = &v1.CloneSet{} }

func runsGroups(s *model.Stack) { s.Status.Group = &v1.GroupsStatus{} }

func owns(obj model.Object) stackEdit {
	return func(s *model.Stack) {
		obj.SetName(s.Name)
		s.Owned = append(s.Owned, obj)
	}
}

func TestWhichWorkloadRunsAStack(t *testing.T) {
	headless := &corev1.Service{Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	for name, c := range map[string]struct {
		stack             *model.Stack
		workload, service string
	}{
		"the default":                           {stackWith(), "Deployment", "app-v1"},
		"the one that is asked for":             {stackWith(asksCloneSet), "CloneSet", "app-v1"},
		"the last of two":                       {stackWith(asksCloneSet, asksGroups), "groups", "app-v1-serve"},
		"the one that exists":                   {stackWith(asksGroups, owns(&cloneset.CloneSet{})), "CloneSet", "app-v1"},
		"one that fits":                         {stackWith(asksGroups, owns(headless)), "groups", "app-v1-serve"},
		"the default for one that does not fit": {stackWith(asksGroups, owns(&corev1.Service{})), "Deployment", "app-v1"},
	} {
		chosen := builtin.Workloads().Complete(c.stack)
		fixtures.Expect(t, name, []string{chosen.Traits().Name, c.stack.ServiceName}, []string{c.workload, c.service})
	}
}

func TestValidateNamesTheFieldAndTheRemedy(t *testing.T) {
	const replaced = "spec.group takes the place of workload, cloneSet and strategy: " +
		"remove them, and use group.rollingUpdate"
	emptyGroups := func(s *model.Stack) { s.Spec.Group = &v1.Group{Size: new(int32(0))} }
	for _, c := range []struct {
		stack *model.Stack
		want  string
	}{
		{stackWith(setsStrategy), ""},
		{stackWith(asksCloneSet, setsCloneSet), ""},
		{stackWith(asksGroups, runsGroups), ""},
		{stackWith(emptyGroups), "spec.group.size is 0: give 1 to 1024"},
		{stackWith(asksGroups, asksCloneSet), replaced},
		{stackWith(asksGroups, setsStrategy), replaced},
		{stackWith(asksCloneSet, setsStrategy), "spec.strategy is for Deployments: use spec.cloneSet.updateStrategy"},
		{stackWith(setsCloneSet),
			"spec.cloneSet is set, but spec.workload is not CloneSet: set that, or remove spec.cloneSet"},
		{stackWith(runsGroups),
			"spec.group is missing, but the Stack runs as groups and cannot change: put it back, and ship a new version"},
		{stackWith(asksGroups, owns(&appsv1.Deployment{})),
			"spec.group is set, but the Stack runs as a Deployment and cannot change: remove it, and ship a new version"},
		{stackWith(owns(&cloneset.CloneSet{})), "spec.workload is Deployment, " +
			"but the Stack runs as a CloneSet and cannot change: set it back, and ship a new version"},
	} {
		var got string
		if err := builtin.Workloads().Validate(c.stack, builtin.Workloads().For(c.stack)); err != nil {
			got = err.Error()
		}
		fixtures.Expect(t, "error", got, c.want)
	}
}

func TestTemplatesListsEachOnce(t *testing.T) {
	application := &stackWith(asksGroups).Spec.Application
	worker := &application.PodTemplate
	fixtures.Expect(t, "one template", builtin.Workloads().Templates(application), []*corev1.PodTemplateSpec{worker})

	leader := &corev1.PodTemplateSpec{}
	application.Group.LeaderTemplate = leader
	fixtures.Expect(t, "two", builtin.Workloads().Templates(application), []*corev1.PodTemplateSpec{leader, worker})
}
