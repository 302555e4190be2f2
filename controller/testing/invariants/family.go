package invariants

import (
	"iter"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// family is a StackSet with its Stacks and routes. The arms of its experiments are among the Stacks.
type family struct {
	uid types.UID
	// set is nil before the StackSet is seen and after it is gone.
	set     *v1.StackSet
	stacks  []*stack
	central byKind
	// mesh is the VirtualService.
	mesh *route
	// status is status.traffic. It counts as a route only while external is true.
	status *route
	shared
	// followed holds the Services that a gateway may be sending requests to: those of the
	// last acknowledged generation of a route, and of all since. followedBy has them for each route.
	followed   []string
	followedBy [len(byKind{})][]string
	// pushedAt is when all of Istio's proxies follow the controller's last change of the VirtualService.
	pushedAt time.Time

	// unrouted is true without any routing block, and external with externalIngress alone or for workers.
	unrouted, external fact
	// parked is true while spec.replicas is 0, or that of the referenced workload.
	parked fact
	// unheld is true while the referenced workload may replace its pods by itself, or is about to be given back.
	unheld fact
	// pinnedTo is the revision that the Service of spec.workloadRef selects, or empty if it selects all.
	pinnedTo string
	// pinnedAt is when the controller last gave that Service another pin.
	pinnedAt time.Time
	// lastAttempt names the stable Stack and the candidate of the latest attempt, also once that has ended.
	lastAttempt []string
	// editedAt is when a spec with workloadRef last changed.
	editedAt time.Time
	// dropped is true for the kinds of a router that the StackSet has left for another.
	dropped [len(byKind{})]fact
	// repairing is true from a hole or a loss until the routes are whole again.
	repairing bool
	// damage is what others did to the routes lately, oldest first.
	damage []damage
	// served is true once any Stack has had traffic, or somebody else has written a status that says so.
	served bool
	// recoveries counts how often the release's present attempt has gone on after a failure.
	recoveries int32
	// removedPasses holds the release's experiments that were Successful when they were deleted.
	removedPasses []types.UID
}

// stack is a Stack with its objects, which may outlive it.
type stack struct {
	uid    types.UID
	name   string
	family *family
	// armOf is nil unless an experiment owns the Stack.
	armOf *experiment
	// revisionOf is the workload that its annotation first named, if any.
	revisionOf workloadName
	// object is the last version seen, also once exists is false.
	object     *v1.Stack
	exists     bool
	deployment *appsv1.Deployment
	service    *corev1.Service
	segments   byKind
	// groups holds the pods that the Stack itself owns, by index.
	groups map[int]*group
	groupHistory
	// trials holds the routes that send it matched, mirrored or pinned requests, and pins those of the last sort.
	trials, pins []types.UID

	ready   fact
	serving bool
	// behindService is true while a shared Service selects some of its pods.
	behindService bool
	// counts is its units now and as they were lately, oldest first.
	counts []unitCount
	// share is its largest in any route, and pastShares the larger ones that it has had lately.
	share      units
	pastShares []pastShare
	// gated is its size when its share last grew, or the least that it has had since.
	gated int
	// drainedAt is when the controller took the last of its traffic, if it did.
	drainedAt *time.Time
	// proxiedUntil is when the last of Istio's proxies stopped sending it requests, or will.
	proxiedUntil time.Time
}

// fact is something that an old view may still show after it has ceased to be true.
type fact struct {
	now    bool
	ceased *time.Time
}

func (f *fact) set(now bool, at time.Time) {
	if f.now && !now {
		f.ceased = new(at)
	}
	f.now = now
}

// heldSince reports whether f was true at any time after horizon.
func (f *fact) heldSince(horizon time.Time) bool {
	return f.now || (f.ceased != nil && f.ceased.After(horizon))
}

func (f *family) setStackSet(set *v1.StackSet, at time.Time) {
	f.set = set
	if set == nil {
		return
	}
	f.noteRouters(set, at)
	if status := f.release(); status.Candidate != "" {
		f.lastAttempt = []string{status.Stable, status.Candidate}
	}
	if set.Spec.WorkloadRef == nil {
		f.parked.set(atZero(set), at)
	}
	for _, s := range f.stacks {
		s.reviewReadiness(at)
	}
}

func (f *family) noteRouters(set *v1.StackSet, at time.Time) {
	skipper := ingress.in(set.Spec.Routing) || routeGroup.in(set.Spec.Routing)
	gateway := httpRoute.in(set.Spec.Routing) || grpcRoute.in(set.Spec.Routing)
	proxied := skipper || gateway || set.Spec.VirtualService != nil
	f.dropped[ingress].set(proxied && !skipper, at)
	f.dropped[routeGroup].set(proxied && !skipper, at)
	for _, k := range [...]kind{httpRoute, grpcRoute} {
		f.dropped[k].set((proxied || set.Spec.Service != nil) && !k.in(set.Spec.Routing), at)
	}
	f.unrouted.set(!proxied && set.Spec.Service == nil && set.Spec.ExternalIngress == nil && !onlyWorks(set), at)
	f.external.set(!proxied && set.Spec.ExternalIngress != nil || onlyWorks(set), at)
}

// routes yields everything that directs the family's traffic.
func (f *family) routes() iter.Seq[*route] {
	return func(yield func(*route) bool) {
		each := func(routes ...*route) bool {
			return !slices.ContainsFunc(routes, func(r *route) bool { return r != nil && !yield(r) })
		}
		if !each(f.central[:]...) || !each(f.byPods, f.mesh) || (f.external.now && !each(f.status)) {
			return
		}
		for _, s := range f.stacks {
			if !each(s.segments[:]...) {
				return
			}
		}
	}
}

// largestShare is the most that any one route gives to s.
func (f *family) largestShare(s *stack) units {
	largest := units(0)
	for r := range f.routes() {
		if r.owner == nil || r.owner == s {
			largest = max(largest, r.shareOf(s.name).width())
		}
	}
	return largest
}

// receiver is the Stack that gets sh of r, or nil if there is none.
func (f *family) receiver(r *route, sh share) *stack {
	if r.owner != nil {
		return r.owner
	}
	for _, s := range f.stacks {
		if s.exists && s.name == sh.stack {
			return s
		}
	}
	return nil
}

// alive reports whether s exists and is not being deleted.
func (s *stack) alive() bool {
	return s != nil && s.exists && s.object.DeletionTimestamp == nil
}

func (s *stack) forwards() bool {
	if s.object == nil {
		return false
	}
	_, ok := s.object.Annotations[v1.AnnotationForward]
	return ok
}
