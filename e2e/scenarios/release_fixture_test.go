package scenarios

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// releasedApp is an app whose traffic is moved by spec.release.
type releasedApp struct{ *app }

// deployReleased deploys v1 with a spec.release that is given as YAML.
func (s *scenario) deployReleased(plan string, edits ...edit) releasedApp {
	s.t.Helper()
	a := s.createReleased("app", plan, edits...)
	a.awaitServing()
	a.awaitStable("v1")
	return a
}

// createReleased does not wait, so that several apps can start together.
func (s *scenario) createReleased(name, plan string, edits ...edit) releasedApp {
	s.t.Helper()
	return releasedApp{s.create(name, append(edits, s.releasePlan(plan))...)}
}

func (s *scenario) releasePlan(text string) edit {
	s.t.Helper()
	plan := new(zv1.Release)
	require.NoError(s.t, yaml.UnmarshalStrict([]byte(text), plan))
	return func(set *zv1.StackSet) { set.Spec.Release, set.Spec.StackLifecycle.DrainSeconds = plan, new(int32(1)) }
}

// awaitStatus waits until check passes for a status.release that describes the present spec.
func (a releasedApp) awaitStatus(check func(*assert.CollectT, *zv1.ReleaseStatus)) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		require.Equal(t, set.Generation, set.Status.ObservedGeneration)
		require.NotNil(t, set.Status.Release)
		check(t, set.Status.Release)
	})
}

// awaitPhase waits for a phase with a stable version.
func (a releasedApp) awaitPhase(phase zv1.Phase, stable string) {
	a.t.Helper()
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		assert.Equal(t, []string{string(phase), a.name + "-" + stable}, []string{string(status.Phase), status.Stable},
			"%+v", status)
	})
}

// awaitStable waits until a version is stable and has been ready. The first one is called stable before that,
// and a candidate whose pods overtook it would skip its steps.
func (a releasedApp) awaitStable(version string) {
	a.t.Helper()
	a.awaitPhase(zv1.PhaseStable, version)
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		record := history.Of(status, a.stack(t, a.name+"-"+version))
		require.NotNil(t, record)
		assert.False(t, record.NeverReady)
	})
}

// awaitApprovalOf waits until a step is routed and asks for approval.
func (a releasedApp) awaitApprovalOf(candidate string, step int32) {
	a.t.Helper()
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		assert.Equal(t,
			zv1.ReleaseStatus{
				Phase:     zv1.PhasePaused,
				Reason:    zv1.ReasonAwaitingApproval,
				Candidate: a.name + "-" + candidate,
				Step:      step,
			},
			zv1.ReleaseStatus{Phase: status.Phase, Reason: status.Reason, Candidate: status.Candidate, Step: status.Step})
	})
}

// awaitOutcome waits until a version's own Stack says what became of it.
func (a releasedApp) awaitOutcome(version string, outcome zv1.Outcome, reason zv1.Reason) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		result := a.stack(t, a.name+"-"+version).Status.Release
		require.NotNil(t, result)
		assert.Equal(t, outcome, result.Outcome)
		assert.Equal(t, reason, result.Reason)
	})
}

// command puts a command for the present step on a version's Stack, and returns its text.
func (a releasedApp) command(verb release.Verb, on string) string {
	a.t.Helper()
	now := a.stackSet(a.t).Status.Release
	command := release.Command{Verb: verb, Attempt: now.Attempt, Step: now.Step, ID: rand.Text()}.String()
	a.patchObject(stacks, a.name+"-"+on,
		fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, zv1.AnnotationCommand, command))
	return command
}

// give puts a command for the present step on a version's Stack, and waits until it is carried out.
func (a releasedApp) give(verb release.Verb, on string) {
	a.t.Helper()
	stack := a.stack(a.t, a.name+"-"+on)
	command := a.command(verb, on)
	var record *zv1.ReleaseRecord
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		record = history.Of(status, stack)
		require.NotNil(t, record)
		assert.Equal(t, command, record.Command)
	})
	require.Empty(a.t, record.CommandRefusal)
}

// assertAnswers checks, with no second try, that one version answers all requests with a header.
func (a releasedApp) assertAnswers(version string, header http.Header) {
	a.t.Helper()
	const n = 20
	target := a.target(a.host)
	target.Header = header
	counts := a.send(target, n)
	assert.Equal(a.t, map[string]int{version: n}, counts.Served, "with %v: %s", header, counts)
}

func (a releasedApp) send(target load.Target, n int) load.Counts {
	a.t.Helper()
	ctx := patiently(a.t)
	require.NoError(a.t, a.front.Sync(ctx))
	counts, err := load.Sample(ctx, target, n)
	require.NoError(a.t, err)
	return counts
}

// assertNoTrial checks that no route for match or mirror is left.
func (a releasedApp) assertNoTrial() {
	a.t.Helper()
	for _, name := range append(a.names(a.t, ingresses), a.names(a.t, routeGroupResource)...) {
		assert.False(a.t, strings.Contains(name, "-traffic-") && !strings.HasSuffix(name, "-traffic-segment"),
			"%s is left", name)
	}
}
