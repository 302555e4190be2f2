package groups

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPodGroups(t *testing.T) {
	const (
		worker = `{spec: {priorityClassName: high, containers: [
			{name: c, resources: {requests: {cpu: 500m}, limits: {cpu: 4, nvidia.com/gpu: 8}}}]}}`
		leader = `leaderTemplate: {metadata: {annotations: {volcano.sh/preemptable: "true", own: x}},
			spec: {priorityClassName: high, containers: [{name: c, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}, `
		quorum = `"minMember":3,"minResources":{"cpu":"2","memory":"1Gi","nvidia.com/gpu":"16"}`
	)
	for group, want := range map[string]string{
		`size: 3, gang: {provider: Kubernetes}`: `"spec":{"schedulingPolicy":{"gang":{"minCount":3}},` +
			`"disruptionMode":{"all":{}},"priorityClassName":"high"}`,
		`size: 3, gang: {provider: Kubernetes}, restartPolicy: None`: `{"minCount":3}},"priorityClassName":"high"}`,
		`size: 3, gang: {provider: Volcano, queue: q}`: `"annotations":{"volcano.sh/preemptable":"true"}},` +
			`"spec":{` + quorum + `,"queue":"q","priorityClassName":"high"}`,
		`size: 3, gang: {provider: Coscheduling}`: `"spec":{` + quorum + `}`,
		`size: 1, gang: {provider: Coscheduling}`: `"spec":{"minMember":1,"minResources":{"cpu":"1","memory":"1Gi"}}`,
	} {
		r := revisionOf(application(t, worker, leader+group))
		before := string(change.Encode(r))
		got := string(change.Encode(providerOf(r.Group.Gang).podGroup(r, metav1.ObjectMeta{})))
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s in it", group, got, want)
		}
		wantEqual(t, "the revision afterwards", string(change.Encode(r)), before)
	}
}

func TestPodsJoinTheirGang(t *testing.T) {
	const ownScheduler = `{spec: {schedulerName: own, containers: [{name: c}]}}`
	name := podGroupName("s", 2, "h1")
	native := render(t, plainPod, `size: 2, gang: {provider: Kubernetes}`, 1)
	wantEqual(t, "Kubernetes", *native.Spec.SchedulingGroup.PodGroupName, name)
	volcano := render(t, plainPod, `size: 2, gang: {provider: Volcano}`, 0)
	wantEqual(t, "Volcano", volcano.Spec.SchedulerName+volcano.Annotations["scheduling.k8s.io/group-name"], "volcano"+name)
	plugin := render(t, ownScheduler, `size: 2, gang: {provider: Coscheduling}`, 1)
	wantEqual(t, "Coscheduling", plugin.Spec.SchedulerName+plugin.Labels["scheduling.x-k8s.io/pod-group"], "own"+name)
}

func TestPodGroupNamesFitALabelAndDiffer(t *testing.T) {
	long, seen := strings.Repeat("s", 57), map[string]bool{}
	for _, name := range []string{
		podGroupName(long, 10, "h1"), podGroupName(long, 11, "h1"), podGroupName(long, 10, "h2"), podGroupName("s", 10, "h1"),
	} {
		if seen[name] || validation.IsDNS1123Label(name) != nil {
			t.Errorf("%s is taken, or is no label", name)
		}
		seen[name] = true
	}
}

func TestGangsThatCannotWorkAreRefused(t *testing.T) {
	leaderWith := func(field string) string { return `, leaderTemplate: {spec: {` + field + `, containers: [{name: c}]}}` }
	for group, want := range map[string]string{
		`size: 2, gang: {provider: Volcano, queue: q}`:                                  "<nil>",
		`size: 1, gang: {provider: Volcano}, startupPolicy: LeaderReady`:                "<nil>",
		`size: 2, gang: {provider: Volcano}` + leaderWith(`schedulerName: volcano`):     "<nil>",
		`size: 2, gang: {provider: Volcano}, startupPolicy: LeaderReady`:                "group.startupPolicy",
		`size: 2, gang: {provider: Kueue}`:                                              "group.gang.provider",
		`size: 2, gang: {provider: Kubernetes, queue: q}`:                               "group.gang.queue",
		`size: 2, gang: {provider: Coscheduling}`:                                       "podTemplate.spec.schedulerName",
		`size: 2, gang: {provider: Kubernetes}` + leaderWith(`schedulerName: other`):    "group.leaderTemplate.spec.sched",
		`size: 2, gang: {provider: Kubernetes}` + leaderWith(`priorityClassName: high`): "group.leaderTemplate.spec.prior",
	} {
		if got := fmt.Sprint(Validate("s", application(t, plainPod, group))); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", group, got, want)
		}
	}
}

func TestSharedNames(t *testing.T) {
	stack := func(name, spec string) *v1.Stack {
		return parse[v1.Stack](t, "{metadata: {name: "+name+"}, spec: {"+spec+"}}")
	}
	const pairs = `replicas: 2, group: {size: 2}`
	for _, c := range []struct{ short, name, long, want string }{
		{pairs, "a-1", pairs, "a-1-1"},
		{pairs, "a-2", pairs, ""},
		{pairs, "a-01", pairs, ""},
		{pairs, "a-1-1", pairs, ""},
		{pairs, "a-1", `replicas: 1, group: {size: 2}`, ""},
		{`replicas: 2, group: {}`, "a-1", pairs, ""},
		{pairs + `, autoscaler: {maxReplicas: 3}`, "a-2", pairs, "a-2-1"},
		{`replicas: 2, group: {size: 2, rollingUpdate: {maxSurge: 1}}`, "a-2", pairs, "a-2-1"},
		{`group: {subdomainPolicy: UniquePerReplica}`, "a-0", `group: {}`, "a-0"},
	} {
		short, long := stack("a", c.short), stack(c.name, c.long)
		got := []string{Workload{}.SharedName(short, long), Workload{}.SharedName(long, short)}
		wantEqual(t, fmt.Sprint(c), got, []string{c.want, c.want})
	}
}
