package invariants

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestGangFirst(t *testing.T) {
	podGroup := func() *schedulingv1beta1.PodGroup {
		made := &schedulingv1beta1.PodGroup{ObjectMeta: meta("PodGroup", "third", ref("Stack", "g"))}
		made.Labels = map[string]string{v1.LabelGroupIndex: "2"}
		return made
	}
	joined := func(pod *corev1.Pod) { pod.Labels["scheduling.x-k8s.io/pod-group"] = "third" }
	grown := func(play func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.we.store(func(s *v1.GroupsStatus) { s.Replicas, s.Spec.Revision = 3, "old" })
			c.we.store(addThird)
			play(c)
		}
	}
	runGroups(t, map[string]scenario{
		"in order": {play: grown(func(c *cluster) {
			c.we.put(podGroup(), member(2, 0, joined))
			c.they.delete(member(2, 0))
			c.we.delete(podGroup())
		})},
		"the pod first": {
			want: "GangFirst: comes before its PodGroup third",
			play: grown(func(c *cluster) { c.we.put(member(2, 0, joined)) }),
		},
		"the PodGroup goes early": {want: "GangFirst: still has pods", play: grown(func(c *cluster) {
			c.we.put(podGroup(), member(2, 0, joined))
			c.we.delete(podGroup())
		})},
		"a silent fallback": {want: "GangFirst: is in no PodGroup", play: grown(func(c *cluster) {
			c.they.configure(v1.Group{Gang: &v1.Gang{}})
			edit(c.they, theStack("g"), func(s *v1.Stack) { s.Status.Group.Spec.Generation = s.Generation })
			c.we.put(member(2, 0))
		})},
	})
}

func TestOnlyTheLossOfAPodSparesTheBackoff(t *testing.T) {
	runGroups(t, map[string]scenario{
		"after a loss": {play: func(c *cluster) {
			c.they.delete(member(1, 1))
			c.restart(0)
		}},
		"after a loss in another group": {want: "RestartRecord: backs group 1 off for 0s", play: func(c *cluster) {
			c.they.delete(member(0, 1))
			c.restart(0)
		}},
	})
}
