package invariants

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// member is a ready pod of Stack g, whose groups are pairs.
func member(group, index int, changes ...func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: meta("Pod", fmt.Sprintf("g-%d-%d", group, index), ref("Stack", "g"))}
	pod.Labels = map[string]string{
		v1.LabelGroupIndex:  fmt.Sprint(group),
		v1.LabelMemberIndex: fmt.Sprint(index),
		v1.LabelRevision:    "old",
	}
	pod.Annotations = map[string]string{sizeKey: "2", v1.AnnotationLeader: fmt.Sprintf("Pod/g-%d-0", group)}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, change := range changes {
		change(pod)
	}
	return pod
}

func serve(pod *corev1.Pod)   { pod.Labels[v1.LabelServing] = "true" }
func unready(pod *corev1.Pod) { pod.Status.Conditions = nil }

func claim(group int) *corev1.PersistentVolumeClaim {
	c := &corev1.PersistentVolumeClaim{ObjectMeta: meta("PersistentVolumeClaim", fmt.Sprint("data-g-", group))}
	c.Labels = map[string]string{v1.LabelClaimOf: "g", v1.LabelGroupIndex: fmt.Sprint(group)}
	return c
}

// grouped adds Stack g with two groups that serve, beside a with all the traffic.
func (c *cluster) grouped(play func(*cluster)) {
	c.start(viaIngress)
	g := stackOf("g", viaIngress)
	g.Spec.Group, g.Status.Group = &v1.Group{}, &v1.GroupsStatus{Replicas: 2}
	for i := range 2 {
		g.Status.Group.Groups = append(g.Status.Group.Groups,
			v1.GroupStatus{Index: int32(i), Revision: "old", Leader: member(i, 0).UID})
		c.they.put(member(i, 0), member(i, 1), member(i, 0, serve), claim(i))
	}
	c.they.put(g, &corev1.Service{ObjectMeta: meta("Service", "g-serve", ref("Stack", "g"))})
	c.we.put(central(weights{"a": 100}))
	c.wait(time.Minute)
	play(c)
}

func (a actor) store(change func(*v1.GroupsStatus)) {
	edit(a, theStack("g"), func(s *v1.Stack) { change(s.Status.Group) })
}

func (a actor) configure(group v1.Group) {
	edit(a, theStack("g"), func(s *v1.Stack) { s.Spec.Group = &group })
}

func update(index int) func(*v1.GroupsStatus) {
	return func(s *v1.GroupsStatus) { s.Groups[index].Revision, s.Groups[index].Leader = "new", "" }
}

func scaleTo(replicas int32) func(*v1.GroupsStatus) {
	return func(s *v1.GroupsStatus) { s.Replicas, s.Groups = replicas, s.Groups[:replicas] }
}

func addThird(s *v1.GroupsStatus) {
	s.Groups = append(s.Groups, v1.GroupStatus{Index: 2, Revision: "old"})
}

// restart stores a failure of group 1.
func (c *cluster) restart(backoff time.Duration) {
	c.we.store(func(s *v1.GroupsStatus) {
		g := &s.Groups[1]
		g.LastRestart = &v1.GroupRestart{
			At:          metav1.NewTime(c.now),
			Cause:       "test",
			Leader:      g.Leader,
			NextAttempt: metav1.NewTime(c.now.Add(backoff)),
		}
		g.Leader, g.StartedAt, g.Restarts = "", nil, g.Restarts+1
	})
}

// failTwice has group 1 fail, run for a while, and fail again.
func (c *cluster) failTwice(ran, backoff time.Duration) {
	c.restart(10 * time.Second)
	c.we.store(func(s *v1.GroupsStatus) {
		s.Groups[1].Leader, s.Groups[1].StartedAt = "second", new(metav1.NewTime(c.now))
	})
	c.wait(ran)
	c.restart(backoff)
}

// unlabel begins the planned removal of group 1.
func (c *cluster) unlabel(then time.Duration) {
	c.we.store(scaleTo(1))
	c.we.put(member(1, 0))
	c.wait(then)
}

func runGroups(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		scenarios[name] = scenario{s.options, func(c *cluster) { c.grouped(s.play) }, s.want}
	}
	run(t, scenarios)
}

func TestGroupsUnderTheRulesOfStacks(t *testing.T) {
	shift := func(c *cluster) { c.we.put(central(weights{"a": 50, "g-serve": 50})) }
	resize := func(s *v1.Stack) { s.Spec.Replicas = new(int32(3)) }
	runGroups(t, map[string]scenario{
		"ready groups open the gate": {play: shift},
		"an unready worker closes it": {want: "CapacityGate: it needs 2 groups and has 1 ready", play: func(c *cluster) {
			c.they.put(member(1, 1, unready))
			shift(c)
		}},
		"so does a leader outside the Service": {
			want: "CapacityGate: it needs 2 groups and has 1 ready",
			play: func(c *cluster) {
				c.they.put(member(1, 0))
				shift(c)
			},
		},
		"traffic to the headless Service's name": {
			want: "NoGap: without a route",
			play: func(c *cluster) { c.we.put(central(weights{"g": 100})) },
		},
		"no groups under traffic": {want: "TeardownOrder: tears down g", play: func(c *cluster) {
			shift(c)
			c.we.store(scaleTo(0))
		}},
		"replicas without an autoscaler": {
			want: "HandsOff: changes its spec",
			play: func(c *cluster) { edit(c.we, theStack("g"), resize) },
		},
		"replicas with one": {play: func(c *cluster) {
			edit(c.they, theStack("g"), func(s *v1.Stack) { s.Spec.Autoscaler = &v1.Autoscaler{} })
			edit(c.we, theStack("g"), resize)
		}},
	})
}

func TestWholeGroup(t *testing.T) {
	replace := func(changes ...func(*corev1.Pod)) func(*cluster) {
		return func(c *cluster) {
			c.they.delete(member(1, 1))
			c.we.put(member(1, 1, changes...))
		}
	}
	labelBroken := func(c *cluster) {
		c.they.put(member(1, 0), member(1, 1, unready))
		c.we.put(member(1, 0, serve))
	}
	runGroups(t, map[string]scenario{
		"a worker like the last": {play: replace()},
		"of another revision": {
			want: "WholeGroup: puts revision new beside g-1-0",
			play: replace(func(p *corev1.Pod) { p.Labels[v1.LabelRevision] = "new" }),
		},
		"of another leader": {
			want: "WholeGroup: another incarnation",
			play: replace(func(p *corev1.Pod) { p.Annotations[v1.AnnotationLeader] = "other" }),
		},
		"a label on a worker": {
			want: "WholeGroup: serving label",
			play: func(c *cluster) { c.we.put(member(1, 1, serve)) },
		},
		"on a broken group":         {want: "WholeGroup: serving label", play: labelBroken},
		"that has only just broken": {options: Options{Staleness: time.Second}, play: labelBroken},
	})
}

func TestUpdateBounds(t *testing.T) {
	surging := v1.Group{
		RollingUpdate: &v1.GroupRollingUpdate{
			MaxUnavailable: new(intstr.FromInt32(0)),
			MaxSurge:       new(intstr.FromString("10%")),
		},
	}
	runGroups(t, map[string]scenario{
		"one at a time": {play: func(c *cluster) { c.we.store(update(1)) }},
		"two at a time": {want: "UpdateBounds: leaves 0 ready, but 1 must", play: func(c *cluster) {
			c.we.store(update(1))
			c.we.store(update(0))
		}},
		"a broken group uses the allowance": {want: "UpdateBounds: leaves 0 ready", play: func(c *cluster) {
			c.they.put(member(0, 1, unready))
			c.we.store(update(0))
			c.we.store(update(1))
		}},
		"labels that go with nothing stored": {
			want: "UpdateBounds: leaves 0 ready",
			play: func(c *cluster) { c.we.put(member(1, 0), member(0, 0)) },
		},
		"a surge group that goes too soon": {
			want: "UpdateBounds: gives up group 2 and leaves 1 ready",
			play: func(c *cluster) {
				c.they.configure(surging)
				c.we.store(addThird)
				c.we.put(member(2, 0), member(2, 1), member(2, 0, serve))
				c.we.store(update(1))
				c.we.store(scaleTo(2))
			},
		},
		"a surge that is not allowed": {
			want: "UpdateBounds: plans group 2\nUpdateBounds: starts group 2",
			play: func(c *cluster) {
				c.we.store(addThird)
				c.we.put(member(2, 0))
			},
		},
		"below the partition": {want: "UpdateBounds: below the partition", play: func(c *cluster) {
			c.they.configure(v1.Group{RollingUpdate: &v1.GroupRollingUpdate{Partition: 2}})
			c.we.store(update(1))
		}},
	})
}
