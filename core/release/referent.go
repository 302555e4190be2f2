package release

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/stackshift-io/stackshift/core/service"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A referenced workload is the user's, so more can happen to it than to one that a Stack owns.

// followReferent deals with a workload that has been taken from the release, or can no longer run the stable revision.
func (m *machine) followReferent() {
	r := m.o.Referent
	if r == nil {
		return
	}
	if successor := m.o.FindRevision(r.Successor); successor != none && successor != m.stable() {
		if (m.state != RollingBack || m.candidate() != successor) && m.obstacle(successor, true) == nil {
			m.warn(EventRollingBack, "%s can no longer make pods of %s, and falls back on %s",
				r, m.status.Stable, m.name(successor))
			_ = m.turnTo(successor, true) // It fails only for an obstacle.
		}
		return
	}

	reason := v1.ReasonFieldReset
	if r.Leaving {
		reason = v1.ReasonNotOptedIn
	}
	switch objection := r.Objection(); {
	case objection != "" && m.state != RollingBack:
		m.abort(Failure, reason, objection)
	case r.Changed != "" && m.state == Stepping:
		m.status.Held = v1.ReasonFieldReset
	}
}

// checkReferent says why the workload lets no attempt start, if so. Falling back on its successor takes nothing of it.
func (v *view) checkReferent(candidate int, rollback bool) error {
	r := v.o.Referent
	if r == nil {
		return nil
	}
	version := v.o.Stacks[candidate].Version()
	switch {
	case version == r.Successor && rollback:
		return nil
	case r.Successor != "" && v.o.FindRevision(r.Successor) != v.stable():
		return fmt.Errorf("%s has yet to fall back on its revision %s", r, r.Successor)
	case !r.CanRun(version):
		return fmt.Errorf("%s can make no pods of %s: put that pod template back into it", r, v.name(candidate))
	}
	if why := cmp.Or(r.Objection(), r.Refusal.Message, r.Obstacle); why != "" {
		return errors.New(why)
	}
	return nil
}

// electRevision makes the revision stable that the workload has on record, and reports whether there is one.
// No other may be, whatever its traffic, as it would become the workload's own without a release.
func (m *machine) electRevision() bool {
	if m.o.Referent == nil {
		return false
	}
	stack := m.o.FindRevision(m.o.Referent.Stable)
	if stack != none {
		m.makeStable(stack, v1.ReasonServing)
	}
	return stack != none
}

// awaitsReferent reports whether a version is kept from starting by something that
// passes by itself, or that is told with a reason of its own.
func (v *view) awaitsReferent() bool {
	r := v.o.Referent
	return r != nil && Validate(v.set.Spec.Release) == nil &&
		(r.Successor != "" || r.Objection() != "" || r.Refusal.Reason != "")
}

// awaitsRevisionsService reports whether nothing is routed yet, and the stable revision has no Service. The team's own
// routes may be serving the same hosts, so a route that came first would take their requests and fail them.
func (v *view) awaitsRevisionsService() bool {
	stable := v.stable()
	if v.o.Referent == nil || stable == none || v.o.Routes.Serves() {
		return false
	}
	s := &v.o.Stacks[stable]
	return s.Ports != nil && service.Live(s.Stack) == nil
}
