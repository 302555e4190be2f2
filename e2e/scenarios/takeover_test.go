package scenarios

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTakeover(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{APIServerOnly: true})

	eachTakeover(t, cluster, func(t *testing.T, s *scenario) {
		sets, err := cluster.Zalando.ZalandoV1().StackSets(s.namespace).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		for _, set := range sets.Items {
			want := []string{zv1.ConditionReady}
			if set.Name == "unrouted" { // Nothing stops its old version.
				want = append(want, zv1.ConditionWarning)
				warning := requireCondition(t, &set, set.Status.Observation, zv1.ConditionWarning)
				assert.EqualValues(t, zv1.ReasonOldVersionsRun, warning.Reason)
			}
			assert.Equal(t, want, trueConditions(set.Status.Observation), "%s: %+v", set.Name, set.Status.Conditions)
		}
		assert.NotContains(t, s.daemon.Log(), "update the CRDs")
	})
}

func TestTakeoverUnderTheReferenceCRDs(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{APIServerOnly: true, EditCRDs: withoutAddedFields})

	eachTakeover(t, cluster, func(t *testing.T, s *scenario) {
		s.awaitLog("update the CRDs")
		assert.Zero(t, s.stack(t, "plain-v1").Status.Observation, "what the CRD prunes")
	})

	t.Run("a problem is one event", func(t *testing.T) {
		t.Parallel()
		s := newNamespace(t, cluster)
		s.startWithRole(referenceRole())

		s.create("app", version(tooLongVersion))

		s.awaitEvent("app", "FailedCreateStack", "shorten")
		s.assertRests()
		assert.Len(t, s.daemon.API.Requests(isEventWrite), 1)
	})
}

// eachTakeover gives each recording to a daemon with each role, checks what
// holds for them all, and then calls check.
func eachTakeover(t *testing.T, cluster *sandbox.Cluster, check func(*testing.T, *scenario)) {
	roles := []struct {
		name, source string
		rules        []rbacv1.PolicyRule
	}{
		{"our role", "Using the watched source", fullRole(t)},
		{"the reference's role", "Using the listed source", referenceRole()},
	}
	for _, r := range []recording{segmentsRecording, centralRecording} {
		for _, role := range roles {
			t.Run(r.name+" with "+role.name, func(t *testing.T) {
				t.Parallel()
				s := newNamespace(t, cluster)
				s.restore(r)
				recorded := s.recorded(r)

				s.startWithRole(role.rules, r.flags...)

				s.awaitLog(role.source)
				// Each StackSet and Stack is offered its conditions, once.
				var owners int
				for _, object := range recorded {
					if kind := object.GetKind(); kind == "StackSet" || kind == "Stack" {
						owners++
					}
				}
				s.awaitRequests(owners, func(r apiproxy.Request) bool { return r.Subresource == "status" && r.Commit != nil })
				s.assertRests()
				assert.Empty(t, last(40, s.objectWrites()), "writes other than statuses")
				assert.Empty(t, last(40, s.daemon.API.Requests(isEventWrite)), "events")
				assert.Len(t, s.daemon.API.Writes(), owners)
				s.assertAsRecorded(t, recorded)
				check(t, s)
			})
		}
	}
}

func isEventWrite(r apiproxy.Request) bool { return r.IsWrite() && r.Resource == "events" }

func withoutAddedFields(crds sandbox.CRDs) (sandbox.CRDs, error) {
	return crds, errors.Join(
		sandbox.RemoveField(crds, "StackSet", "spec", "trafficPrecision"),
		sandbox.RemoveField(crds, "StackSet", "spec", "stackLifecycle", "drainSeconds"),
		sandbox.RemoveField(crds, "StackSet", "status", "conditions"),
		sandbox.RemoveField(crds, "StackSet", "status", "observedGeneration"),
		sandbox.RemoveField(crds, "Stack", "status", "conditions"),
		sandbox.RemoveField(crds, "Stack", "status", "observedGeneration"),
	)
}
