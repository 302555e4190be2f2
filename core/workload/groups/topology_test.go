package groups

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestSubgroupsFollowTheirFirstMemberWithinTheGroup(t *testing.T) {
	const (
		inner = `size: 5, subGroup: {size: 2, exclusiveTopology: host}`
		both  = `exclusiveTopology: rack, ` + inner
	)
	for name, c := range map[string]struct {
		group  string
		index  int32
		placed int
		want   []string
	}{
		"the leader":                      {both, 0, -1, []string{"rack"}},
		"the leader's subgroup":           {both, 2, 0, []string{"rack", "host of 0"}},
		"a first member":                  {both, 3, 2, []string{"rack"}},
		"a first member that is replaced": {both, 3, 4, []string{"rack", "host"}},
		"a further member":                {both, 4, -1, []string{"rack", "host of 3"}},
		"one level needs no first member": {inner, 4, -1, []string{"host"}},
	} {
		members := make([]*corev1.Pod, 5)
		if c.placed >= 0 {
			members[c.placed] = &corev1.Pod{Spec: corev1.PodSpec{NodeName: "n"}}
		}
		r := revisionOf(application(t, plainPod, c.group))
		m := member{revision: r, index: c.index, joins: r.subgroupPlaced(members, c.index)}
		var got []string
		for _, term := range m.pod().Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			parts := []string{term.TopologyKey}
			for _, further := range term.LabelSelector.MatchExpressions[1:] {
				parts = append(parts, further.Values[0])
			}
			got = append(got, strings.Join(parts, " of "))
		}
		wantEqual(t, name, got, c.want)
	}
}

func TestATemplatesOwnTermsTakeThePlaceOfOurs(t *testing.T) {
	const (
		own  = `{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}`
		both = `podAffinity: ` + own + `, podAntiAffinity: ` + own
	)
	for name, c := range map[string]struct {
		affinity, group string
		index           int32
		want            [2]int
	}{
		"the leader":                  {both, `exclusiveTopology: rack`, 0, [2]int{1, 1}},
		"a worker follows the leader": {both, `exclusiveTopology: rack`, 1, [2]int{2, 1}},
		"a subgroup":                  {both, `subGroup: {size: 2, exclusiveTopology: rack}`, 1, [2]int{1, 1}},
		"another key":                 {both, `exclusiveTopology: zone`, 0, [2]int{2, 2}},
		"one kind of term alone":      {`podAntiAffinity: ` + own, `exclusiveTopology: rack`, 0, [2]int{1, 2}},
	} {
		template := `{spec: {containers: [{name: c}], affinity: {` + c.affinity + `}}}`
		got := render(t, template, `size: 2, `+c.group, c.index).Spec.Affinity
		wantEqual(t, name, [2]int{
			len(got.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution),
			len(got.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution),
		}, c.want)
	}
}
