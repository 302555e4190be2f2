package groups

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// A change of the hash would restart every group on an upgrade, and one of the form would strand the stored revisions.
func TestRevisionIsPinned(t *testing.T) {
	const (
		hash   = "h1e8bdd5"
		stored = `{"podTemplate":{"metadata":{},"spec":{"containers":[{"name":"c","image":"i","resources":{}}]}},` +
			`"group":{"size":4,"leaderTemplate":` +
			`{"metadata":{},"spec":{"containers":[{"name":"c","resources":{"limits":{"google.com/tpu":"4"}}}]}},` +
			`"restartPolicy":"RecreateGroupOnPodRestart","subdomainPolicy":"Shared",` +
			`"exclusiveTopology":"rack","subGroup":{"size":2,"type":"LeaderWorker"},` +
			`"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"resources":{}}}],` +
			`"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain","whenScaled":"Retain"}}}`
	)
	spec := application(t, plainPod, `size: 4, exclusiveTopology: rack, subGroup: {size: 2},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {}}], leaderTemplate: `+tpuPod)
	wantEqual(t, "hash", Revision(spec, ""), hash)
	wantEqual(t, "stored form", string(change.Encode(revisionOf(spec))), stored)
	var read revision
	if err := json.Unmarshal([]byte(stored), &read); err != nil || !read.valid() {
		t.Fatalf("the stored form cannot be used: %v", err)
	}
	wantEqual(t, "hash of what was read", model.Hash(&read), hash)
}

func TestOnlyMeaningChangesTheRevision(t *testing.T) {
	for group, changes := range map[string]bool{
		`size: 1, restartPolicy: RecreateGroupOnPodRestart, subdomainPolicy: Shared`:           false,
		`volumeClaimTemplates: [], persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}`: false,
		`startupPolicy: LeaderReady, rollingUpdate: {partition: 3}`:                            false,

		`size: 2`:                           true,
		`restartPolicy: None`:               true,
		`subdomainPolicy: UniquePerReplica`: true,
		`exclusiveTopology: rack`:           true,
		`leaderTemplate: ` + tpuPod:         true,
	} {
		edited, plain := application(t, plainPod, group), application(t, plainPod, "")
		wantEqual(t, group, Revision(edited, "") != Revision(plain, ""), changes)
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for _, c := range []struct{ name, group, want string }{
		{"s", `size: 0`, "group.size is 0"},
		{"s", `size: 1025`, "group.size is 1025"},
		{"s", `size: 6, subGroup: {size: 4}`, "group.subGroup.size is 4"},
		{"s", `size: 6, subGroup: {size: 0}`, "group.subGroup.size is 0"},
		{"s", `size: 4, subGroup: {size: 2, type: LeaderExcluded}`, "LeaderExcluded needs"},
		{"s", `leaderTemplate: {}`, "group.leaderTemplate.spec.containers"},
		{"s", `leaderTemplate: {spec: {restartPolicy: Never, containers: [{name: c}]}}`, "can only be Always"},
		{"s", `exclusiveTopology: "a b"`, "group.exclusiveTopology"},
		{"s", `volumeClaimTemplates: [{metadata: {name: a}, spec: {}}, {metadata: {name: a}, spec: {}}]`,
			"volumeClaimTemplates[1]"},
		{"s", `rollingUpdate: {maxSurge: -1}`, "rollingUpdate.maxSurge"},
		{"s", `rollingUpdate: {maxUnavailable: many}`, "rollingUpdate.maxUnavailable"},
		{"s.1", ``, "no dot"},
		{strings.Repeat("s", 58), ``, "-serve, which has 64"},
		{strings.Repeat("s", 57), `size: 1001`, "-0-1000, which has 64"},
		{strings.Repeat("s", 57), `size: 1000`, ""},
	} {
		err := Validate(c.name, application(t, plainPod, c.group))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.group, err, c.want)
		}
	}
}
