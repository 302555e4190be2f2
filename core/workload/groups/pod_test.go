package groups

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	plainPod = `{spec: {containers: [{name: c, image: i}]}}`
	tpu      = `resources: {limits: {google.com/tpu: 4}}`
	tpuPod   = `{spec: {containers: [{name: c, ` + tpu + `}]}}`
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "\t", " ")), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func application(t *testing.T, pod, group string) *v1.Application {
	t.Helper()
	return parse[v1.Application](t, "{podTemplate: "+pod+", group: {"+group+"}}")
}

// render returns a member of group 2 of the Stack s.
func render(t *testing.T, pod, group string, index int32) *corev1.Pod {
	t.Helper()
	m := member{
		revision:  revisionOf(application(t, pod, group)),
		namespace: "ns",
		stack:     "s",
		hash:      "h1",
		selector:  map[string]string{"stackset": "app"},
		group:     2,
		index:     index,
		leader:    "uid",
	}
	before := string(change.Encode(m.revision))
	rendered := m.pod()
	wantEqual(t, "the revision after rendering", string(change.Encode(m.revision)), before)
	return rendered
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func variables(container *corev1.Container) string {
	var pairs []string
	for _, variable := range container.Env {
		pairs = append(pairs, variable.Name+"="+variable.Value)
	}
	return strings.Join(pairs, " ")
}

func TestMetadataOfMembers(t *testing.T) {
	const (
		worker = `{spec: {containers: [{name: c}]}, metadata: {annotations: {leaderworkerset.sigs.k8s.io/size: "9"},
			labels: {own: w, stackset: other,
				leaderworkerset.sigs.k8s.io/name: s, stackset-controller.zalando.org/serving: "true"}}}`
		group = `size: 4, subdomainPolicy: UniquePerReplica, exclusiveTopology: rack,
			subGroup: {size: 2, exclusiveTopology: host}, leaderTemplate: ` + tpuPod
		// The keys are the output of sha1sum for ns/s-2, s-2/0 and s-2/1.
		labels = `stackset: app, controller-revision-hash: h1, +revision: h1, ~template-revision-hash: h1,
			+group-index: "2", ~group-index: "2", ~group-key: ea53a6a23e8ec2fc3b57580519496ec7c74d84ee, `
		annotations = `~size: "4", ~subgroup-size: "2", ~subgroup-policy-type: LeaderWorker,
			~exclusive-topology: rack, ~subgroup-exclusive-topology: host, `
	)
	prefixes := strings.NewReplacer("~", "leaderworkerset.sigs.k8s.io/", "+", "stackset-controller.zalando.org/")
	keys := func(text string) map[string]string {
		return *parse[map[string]string](t, "{"+prefixes.Replace(text)+"}")
	}
	for _, c := range []struct {
		index                     int32
		name, labels, annotations string
	}{
		{0, "s-2", `+member-index: "0", ~worker-index: "0", apps.kubernetes.io/pod-index: "2",
			~subgroup-index: "0", ~subgroup-key: fef089b8fbf746abac26c17bc2a7def1ac0167c0`,
			`~subdomainPolicy: UniquePerReplica`},
		{3, "s-2-3", `own: w, +member-index: "3", ~worker-index: "3", apps.kubernetes.io/pod-index: "3",
			~subgroup-index: "1", ~subgroup-key: 27a02d5377d47ba18e110897ee1e834985b3a0af`,
			`~leader-name: s-2, ~leader-requests-tpus: "true", +leader: uid`},
	} {
		pod := render(t, worker, group, c.index)
		names := []string{pod.Name, pod.Spec.Hostname, pod.Spec.Subdomain}
		wantEqual(t, "name, host name and subdomain", names, []string{c.name, c.name, "s-2"})
		wantEqual(t, "labels of "+c.name, pod.Labels, keys(labels+c.labels+", statefulset.kubernetes.io/pod-name: "+c.name))
		wantEqual(t, "annotations of "+c.name, pod.Annotations, keys(annotations+c.annotations))
	}
}

func TestSubgroups(t *testing.T) {
	for group, want := range map[string]string{
		`size: 4, subGroup: {size: 2}`:                       "0,0,1,1",
		`size: 5, subGroup: {size: 2}`:                       "0,0,0,1,1",
		`size: 5, subGroup: {size: 2, type: LeaderExcluded}`: ",0,0,1,1",
		`size: 3, subGroup: {size: 1}`:                       "0,1,2",
		`size: 3, subGroup: {size: 1, type: LeaderExcluded}`: ",1,2",
		`size: 2`: ",",
	} {
		var got []string
		for index := range int32(strings.Count(want, ",") + 1) {
			got = append(got, render(t, plainPod, group, index).Labels[labelSubgroupIndex])
		}
		wantEqual(t, group, strings.Join(got, ","), want)
	}
}

func TestGroupVariablesComeFirst(t *testing.T) {
	const container = `[{name: c, env: [{name: A, value: $(LWS_GROUP_SIZE)},
		{name: LWS_WORKER_INDEX, value: mine}, {name: A, value: b}]}]`
	spec := render(t, `{spec: {initContainers: `+container+`, containers: `+container+`}}`, `size: 3`, 1).Spec
	const want = "LWS_LEADER_ADDRESS=s-2.s.ns LWS_GROUP_SIZE=3 LWS_WORKER_INDEX=1 A=$(LWS_GROUP_SIZE) A=b"
	wantEqual(t, "variables of the init container", variables(&spec.InitContainers[0]), want)
	wantEqual(t, "variables of the container", variables(&spec.Containers[0]), want)
}

func TestTPUVariables(t *testing.T) {
	const all = "TPU_WORKER_HOSTNAMES=%s TPU_WORKER_ID=%d TPU_NAME=s-2 TPU_PROCESS_ADDRESSES=%s"
	with := func(variable string) string {
		return `{spec: {containers: [{name: c, env: [` + variable + `], ` + tpu + `}]}}`
	}
	for name, c := range map[string]struct {
		pod, group string
		index      int32
		want       string
	}{
		"no TPUs": {plainPod, `size: 2`, 1, ""},
		"all members": {tpuPod, `size: 2`, 1,
			fmt.Sprintf(all, "s-2.s,s-2-1.s", 1, "s-2.s:8476,s-2-1.s:8476 TPU_PROCESS_PORT=8476")},
		"workers": {tpuPod, `size: 2, leaderTemplate: ` + plainPod, 1,
			fmt.Sprintf(all, "s-2-1.s", 0, "s-2-1.s:8476 TPU_PROCESS_PORT=8476")},
		"subgroup": {tpuPod, `size: 4, subGroup: {size: 2}`, 3,
			fmt.Sprintf(all, "s-2-2.s,s-2-3.s", 1, "s-2-2.s:8476,s-2-3.s:8476 TPU_PROCESS_PORT=8476")},
		"second container": {`{spec: {containers: [{name: b, ` + tpu + `}, {name: c, ` + tpu + `}]}}`, ``, 0,
			fmt.Sprintf(all, "s-2.s,s-2.s", 1, "s-2.s:8476,s-2.s:8477 TPU_PROCESS_PORT=8477")},
		"own port": {with(`{name: TPU_PROCESS_PORT, value: "9"}`), ``, 0,
			"TPU_PROCESS_PORT=9 " + fmt.Sprintf(all, "s-2.s", 0, "s-2.s:9")},
		"own id": {with(`{name: TPU_WORKER_ID, value: "7"}`), ``, 0, "TPU_WORKER_ID=7"},
	} {
		containers := render(t, c.pod, c.group, c.index).Spec.Containers
		wantEqual(t, name, variables(&corev1.Container{Env: containers[len(containers)-1].Env[3:]}), c.want)
	}
}

func TestInitContainersWithTPUsGetTheVariables(t *testing.T) {
	const (
		early = `initContainers: [{name: a}, {name: b, ` + tpu + `}]`
		want  = "TPU_WORKER_HOSTNAMES=s-2.s,s-2-1.s TPU_WORKER_ID=1 TPU_NAME=s-2 " +
			"TPU_PROCESS_ADDRESSES=s-2.s:8476,s-2-1.s:8476 TPU_PROCESS_PORT=8476"
	)
	for _, containers := range []string{`[{name: c}]`, `[{name: c, ` + tpu + `}]`} {
		got := render(t, `{spec: {`+early+`, containers: `+containers+`}}`, `size: 2`, 1).Spec.InitContainers
		wantEqual(t, "variables without TPUs", len(got[0].Env), 3)
		wantEqual(t, "beside "+containers, variables(&corev1.Container{Env: got[1].Env[3:]}), want)
	}
}

func TestTopologyAndVolumesJoinTheTemplates(t *testing.T) {
	const (
		template = `{spec: {containers: [{name: c}], volumes: [{name: data, emptyDir: {}}, {name: tmp, emptyDir: {}}],
			affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}}}`
		group = `size: 3, exclusiveTopology: rack, subGroup: {size: 2, type: LeaderExcluded, exclusiveTopology: host},
			volumeClaimTemplates: [{metadata: {name: data}, spec: {}}]`
		joined = `{volumes: [{name: tmp, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: data-s-2}}],
			affinity: {
				podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone},
					{topologyKey: rack, labelSelector: {matchExpressions: [{key: %[1]s, operator: In, values: [%[2]s]}]}}]},
				podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
					{topologyKey: rack, labelSelector: {matchExpressions: [
						{key: %[1]s, operator: Exists}, {key: %[1]s, operator: NotIn, values: [%[2]s]}]}}]}}}`
	)
	pod := render(t, template, group, 0)
	want := parse[corev1.PodSpec](t, fmt.Sprintf(joined, labelGroupKey, pod.Labels[labelGroupKey]))
	wantEqual(t, "affinity", pod.Spec.Affinity, want.Affinity)
	wantEqual(t, "volumes", pod.Spec.Volumes, want.Volumes)
}
