package scenarios

import (
	"context"
	"math"
	"slices"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
)

// checkInvariants shows the checker the namespace after every single change, and asks it for neglect at each rest.
func (s *scenario) checkInvariants(ctx context.Context) {
	changes, err := s.history.Changes(ctx)
	if !assert.NoError(s.t, err) {
		return
	}
	var commits []apiproxy.Request
	for _, d := range s.daemons {
		commits = append(commits, d.API.Commits()...)
	}
	var podRequests []controlplane.PodRequest
	if s.cluster.Node != nil {
		podRequests, err = s.cluster.PodRequests()
		assert.NoError(s.t, err)
	}

	checker := invariants.New(s.checker)
	rests := s.rests
	checkRestsBefore := func(revision int64) {
		for ; len(rests) > 0 && rests[0] < revision; rests = rests[1:] {
			assert.Empty(s.t, checker.Neglect(), "at rest, at revision %d", rests[0])
		}
	}
	for _, change := range changes {
		checkRestsBefore(change.Revision)
		// An Event has no owner, so counting a repeat would read as a write to a foreign object.
		if change.Resource == "events" {
			continue
		}
		byDaemon := slices.ContainsFunc(commits, change.CausedBy)
		for _, violation := range checker.Observe(invariants.Change{
			Old:          change.Old,
			New:          change.New,
			ByController: byDaemon || slices.ContainsFunc(podRequests, madeBy(change)),
			At:           change.At,
		}) {
			s.t.Errorf("%s: %v", change, violation)
		}
	}
	checkRestsBefore(math.MaxInt64)
}
