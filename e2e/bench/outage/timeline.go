package outage

import (
	"fmt"
	"io"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
)

// timeline holds the moments of one round. All but the fault are those at which a watch of etcd showed a change.
type timeline struct {
	set, stack string
	// pods are those that were broken.
	pods []string

	fault time.Time
	// unready is when the last of the pods was first reported so.
	unready time.Time
	// reported is when the Deployment first had no ready pod. Groups have no such object, and leave it zero.
	reported time.Time
	// routed is when the routes first gave the Stack no share.
	routed time.Time
}

// read finds the moments in all changes since the fault. It fails while one is missing.
func (t *timeline) read(changes []history.Change) error {
	first := func(holds func(history.Change) bool) time.Time {
		if i := slices.IndexFunc(changes, holds); i >= 0 {
			return changes[i].At
		}
		return time.Time{}
	}
	for _, pod := range t.pods {
		at := first(func(change history.Change) bool { return showsUnready(change, pod) })
		if at.IsZero() {
			return fmt.Errorf("pod %s is not reported unready", pod)
		}
		if at.After(t.unready) {
			t.unready = at
		}
	}
	t.reported, t.routed = first(t.showsNoReadyPod), first(t.showsNoShare)
	if t.routed.IsZero() {
		return fmt.Errorf("the routes still give %s a share", t.stack)
	}
	return nil
}

func showsUnready(change history.Change, name string) bool {
	pod, isPod := change.New.(*corev1.Pod)
	return isPod && pod.Name == name && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (t *timeline) showsNoReadyPod(change history.Change) bool {
	deployment, is := change.New.(*appsv1.Deployment)
	return is && deployment.Name == t.stack && deployment.Status.ReadyReplicas == 0
}

// showsNoShare finds the last write of a switch: a segment is emptied only after another has taken its place.
func (t *timeline) showsNoShare(change history.Change) bool {
	switch route := change.New.(type) {
	case *networkingv1.Ingress:
		share, isSegment := fleet.SegmentShare(route)
		return isSegment && share == 0 && route.Name == t.stack+"-traffic-segment"
	case *gwv1.HTTPRoute:
		return route.Name == t.set && !slices.ContainsFunc(route.Spec.Rules, t.hasShareIn)
	}
	return false
}

func (t *timeline) hasShareIn(rule gwv1.HTTPRouteRule) bool {
	return slices.ContainsFunc(rule.BackendRefs, func(backend gwv1.HTTPBackendRef) bool {
		return string(backend.Name) == t.stack && ptr.Deref(backend.Weight, 1) > 0
	})
}

// round takes the times at which the failed requests were sent, in order.
func (t *timeline) round(failures []time.Time) Round {
	before := func(moment time.Time) int {
		n, _ := slices.BinarySearchFunc(failures, moment, time.Time.Compare)
		return n
	}
	r := Round{
		Noticing:     t.unready.Sub(t.fault),
		Routing:      t.routed.Sub(t.unready),
		LostNoticing: before(t.unready),
	}
	r.LostRouting = max(before(t.routed)-r.LostNoticing, 0)
	r.LostFollowing = len(failures) - r.LostNoticing - r.LostRouting
	if !t.reported.IsZero() {
		r.FromWorkload = new(t.routed.Sub(t.reported))
	}
	if r.LostFollowing > 0 {
		r.Following = failures[len(failures)-1].Sub(t.routed)
	}
	return r
}

// trace prints the changes up to the route, with their times from the last unready pod.
func (t *timeline) trace(w io.Writer, changes []history.Change) {
	for _, change := range changes {
		if !change.At.After(t.routed) {
			fmt.Fprintf(w, "%+9.1f ms  %s/%s\n", change.At.Sub(t.unready).Seconds()*1000, change.Resource, change.Name)
		}
	}
}
