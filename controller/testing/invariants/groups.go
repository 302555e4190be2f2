package invariants

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	serveSuffix = "-serve"
	sizeKey     = "leaderworkerset.sigs.k8s.io/size"
)

// group is the pods of a Stack that have one index, those being deleted too.
type group struct {
	pods []*corev1.Pod
	// whole is true while the leader and all its workers are ready.
	whole fact
	// mendedAt is when it last became whole with the serving label still on. An older view shows it broken.
	mendedAt time.Time
	// unlabelledAt is when the controller took the label from the present leader, if it did.
	unlabelledAt *time.Time
}

// grouped also holds once spec.group is taken from a Stack that has run as groups, as it cannot change its kind.
func (s *stack) grouped() bool {
	return s.object != nil && (s.object.Spec.Group != nil || s.object.Status.Group != nil)
}

// groupsWanted is the size of a Stack of groups, surge aside.
func groupsWanted(object *v1.Stack) int {
	if object == nil || object.Status.Group == nil {
		return 0
	}
	return int(object.Status.Group.Replicas)
}

// groupIndex is -1 for an object that belongs to no group.
func groupIndex(object metav1.Object) int {
	index, err := strconv.Atoi(object.GetLabels()[v1.LabelGroupIndex])
	if err != nil {
		return -1
	}
	return index
}

func leads(pod *corev1.Pod) bool { return pod.Labels[v1.LabelMemberIndex] == "0" }

func labelled(pod *corev1.Pod) bool { return pod != nil && pod.Labels[v1.LabelServing] == "true" }

// incarnation is the UID of the leader that a pod is, or was made for.
func incarnation(pod *corev1.Pod) string {
	if leads(pod) {
		return string(pod.UID)
	}
	return pod.Annotations[v1.AnnotationLeader]
}

func podReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (g *group) leader() *corev1.Pod {
	if at := slices.IndexFunc(g.pods, leads); at >= 0 {
		return g.pods[at]
	}
	return nil
}

func (g *group) allReady() bool {
	leader, ready := g.leader(), 0
	if leader == nil || !podReady(leader) {
		return false
	}
	for _, pod := range g.pods {
		if podReady(pod) && incarnation(pod) == incarnation(leader) {
			ready++
		}
	}
	return strconv.Itoa(ready) == leader.Annotations[sizeKey]
}

// serves reports whether the group is in the Service, and able to answer.
func (g *group) serves() bool { return g.whole.now && labelled(g.leader()) }

func (s *stack) readyGroups() (ready int) {
	for _, g := range s.groups {
		if g.serves() {
			ready++
		}
	}
	return ready
}

func (s *stack) recordPod(w *write, pod *corev1.Pod) {
	index := groupIndex(pod)
	if s.groups[index] == nil {
		s.groups[index] = &group{}
	}
	g := s.groups[index]
	g.pods = slices.DeleteFunc(g.pods, func(other *corev1.Pod) bool { return other.UID == pod.UID })
	if w.new != nil {
		g.pods = append(g.pods, pod)
	}
	if old, _ := w.old.(*corev1.Pod); w.ours && labelled(old) && !labelled(pod) {
		g.unlabelledAt = new(w.at)
	} else if leads(pod) && old == nil {
		g.unlabelledAt = nil
	}
	whole := g.allReady()
	if whole && !g.whole.now && labelled(g.leader()) {
		g.mendedAt = w.at
	}
	if g.whole.set(whole, w.at); len(g.pods) == 0 {
		delete(s.groups, index)
	}
	s.reviewReadiness(w.at)
}

// namesMembers tells the headless Service of groups from one that takes traffic.
func namesMembers(service *corev1.Service) bool {
	return service.Spec.ClusterIP == corev1.ClusterIPNone && service.Spec.PublishNotReadyAddresses
}

// nameStacks gives the shares that go to the Service of a Stack of groups that Stack's name.
func (f *family) nameStacks(r *route) *route {
	if f == nil || r == nil {
		return r
	}
	for _, s := range f.stacks {
		for i := range r.shares {
			if s.grouped() && r.shares[i].service == s.name+serveSuffix {
				r.shares[i].stack = s.name
			}
		}
	}
	return r
}

// isClaim reports whether object is a claim of groups. It is known by a label, as it may outlive its Stack.
func isClaim(object metav1.Object) bool {
	_, is := object.(*corev1.PersistentVolumeClaim)
	return is && object.GetLabels()[v1.LabelClaimOf] != ""
}
