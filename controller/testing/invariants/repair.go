package invariants

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// damage is something that others took from a family: a route as it was before they changed
// it, a Service, or, with neither field set, a serving Stack.
type damage struct {
	at      time.Time
	route   *route
	service string
}

// noteDamage looks at another's write before it is recorded, and reports whether it calls
// for traffic to be moved. A lost Service does not: it is made again.
func (f *family) noteDamage(w *write, p place, slot **route, next *route) bool {
	d := damage{at: w.at}
	switch object := w.subject().(type) {
	case *corev1.Service:
		if w.new != nil {
			return false
		}
		d.service = object.Name
	case *v1.Stack:
		if !w.deletes() || !p.stack.serving {
			return false
		}
	default:
		previous := *slot
		if previous.idle() || previous.sameAs(next) || (previous.kind == statusTraffic && !f.external.now) {
			return false
		}
		d.route = previous
	}
	f.damage = append(f.damageSince(w.horizon), d)
	return d.service == ""
}

func (f *family) damageSince(horizon time.Time) []damage {
	fresh := f.damage
	for len(fresh) > 0 && !fresh[0].at.After(horizon) {
		fresh = fresh[1:]
	}
	return fresh
}

func (f *family) routesDamagedSince(horizon time.Time) bool {
	return slices.ContainsFunc(f.damageSince(horizon), func(d damage) bool { return d.service == "" })
}

// reviewRepair decides whether the capacity gate is lifted. A hole lifts it, which includes
// the empty routes of a new StackSet. It stays lifted until the segments tile again, as a
// repair takes several writes and the one that fills the hole need not be the last.
func (f *family) reviewRepair(w *write, damaged bool) {
	switch {
	case f.broken():
		f.repairing = true
	case f.repairing && !w.ours && w.old == nil && !bearsOnRoutes(w.new):
		// Others filled the hole, as happens while an existing cluster is fed in.
		f.repairing = false
	case f.repairing || damaged:
		f.repairing = !f.tiled()
	}
}

// broken reports whether some traffic has no living Stack to go to.
func (f *family) broken() bool {
	alive := func(r *route, sh share) bool { return f.receiver(r, sh).alive() }
	for r := range f.routes() {
		for _, sh := range r.shares {
			// The segment of a Stack that is gone is beyond the controller's reach, and just a hole.
			if !alive(r, sh) && (r.owner == nil || r.owner.exists) {
				return true
			}
		}
	}
	cov := f.coverageBy(alive)
	for k, ofKind := range cov.kinds {
		if cov.shared[k] && len(ofKind) > 0 && !ofKind.complete() {
			return true
		}
	}
	return !cov.union.complete()
}

// tiled reports whether the living Stacks' segments, if they are in use, cover [0, 1) once.
func (f *family) tiled() bool {
	var (
		segments cover
		sum      units
	)
	for _, s := range f.stacks {
		if !s.alive() {
			continue
		}
		a, b := s.segments[ingress], s.segments[routeGroup]
		if a == nil {
			a = b
		}
		segment := a.shareOf(s.name).span
		if b != nil && b.shareOf(s.name).span != segment {
			return false
		}
		segments, sum = append(segments, segment), sum+segment.width()
	}
	return f.external.now || sum == 0 || (sum == whole && segments.complete())
}
