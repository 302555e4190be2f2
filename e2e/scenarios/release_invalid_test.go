package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// assertRefused checks that the release of v2 does not start, and that a condition says why.
func (a releasedApp) assertRefused(texts ...string) {
	a.t.Helper()
	a.awaitPhase(zv1.PhasePending, "v1")
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		stalled := requireCondition(t, set, set.Status.Observation, zv1.ConditionStalled)
		assert.EqualValues(t, zv1.ReasonInvalidSpec, stalled.Reason)
		for _, text := range texts {
			assert.Contains(t, stalled.Message, text)
		}
	})
	a.awaitLastWrite()
	assert.Equal(a.t, weights{"v1": 100}, a.actualWeights(a.t))
	a.assertNoTrial()
}

func TestReleaseWithAnInvalidPlanLeavesStableServing(t *testing.T) {
	s := newScenario(t)
	a := s.deployReleased(`{}`, centralMode)

	for step, field := range map[string]string{
		`{"weight": 120}`: "weight", `{"replicas": "abc"}`: "replicas", `{"wait": "soon"}`: "wait",
	} {
		_, err := s.cluster.Zalando.ZalandoV1().StackSets(s.namespace).Patch(t.Context(), a.name, types.MergePatchType,
			[]byte(`{"spec": {"release": {"steps": [`+step+`]}}}`), metav1.PatchOptions{})
		assert.True(t, apierrors.IsInvalid(err), "%s: %v", step, err)
		assert.ErrorContains(t, err, "spec.release.steps[0]."+field)
	}

	counts := a.underLoad(func() {
		a.update(version("v2"), s.releasePlan(`steps: [{weight: 50, match: [{headers: [{name: x-beta, regex: "("}]}]}]`))
		a.assertRefused("spec.release.steps[0].match[0].headers[0].regex")
		a.update(s.releasePlan(`steps: [{weight: 50}, {mirror: 10}]`))
		a.assertRefused("spec.release.steps[1]", "mirror needs traffic segments")
	})
	assert.Equal(t, counts.Total(), counts.Served["v1"])

	// A corrected plan starts by itself. Central routes can do match.
	a.underLoad(func() {
		a.update(s.releasePlan(`steps: [{approve: true, match: [{headers: [{name: x-beta, value: "1"}]}]}]`))
		a.awaitApprovalOf("v2", 1)
		a.assertAnswers("v2", http.Header{"X-Beta": {"1"}})
		a.assertAnswers("v1", nil)
	})
}

// Skipper would send a copy that misses the candidate's routes to the stable Stack again.
func TestReleaseCannotMirrorToNarrowerRoutes(t *testing.T) {
	onIngressAndRouteGroup(t, `steps: [{mirror: 50, approve: true}]`, func(_ *testing.T, a releasedApp) {
		a.update(version("v2"), func(set *zv1.StackSet) {
			if group := set.Spec.RouteGroup; group != nil {
				group.Routes[0].Methods = append(group.Routes[0].Methods, http.MethodPost)
			} else {
				set.Spec.Ingress.Metadata.Annotations = map[string]string{"zalando.org/skipper-predicate": `Method("POST")`}
			}
		})

		a.assertRefused("spec.release.steps[0]", "methods and predicates")
		a.assertAnswers("v1", nil)
	})
}

func TestReleaseBehindAnExternalIngressHasOnlyWeights(t *testing.T) {
	s := newScenario(t)
	a := releasedApp{s.create("app", s.releasePlan(`steps: [{mirror: 10}]`), func(set *zv1.StackSet) {
		set.Spec.Routing = zv1.Routing{ExternalIngress: &zv1.ExternalIngress{BackendPort: intstr.FromInt32(appPort)}}
	})}
	a.awaitStable("v1")

	a.update(version("v2"))
	a.assertRefused("spec.release.steps[0]", "match and mirror need spec.ingress, spec.routegroup, spec.httpRoute")

	a.update(s.releasePlan(`steps: [{weight: 20, approve: true}]`))
	a.awaitApprovalOf("v2", 1)
	assert.Equal(t, weights{"v1": 80, "v2": 20}, a.actualWeights(t))
}

func TestReleaseOfAFilterWithASyntaxErrorIsRefused(t *testing.T) {
	const key, filter = "zalando.org/skipper-filter", `setResponseHeader("X-A", "b"`
	a := newScenario(t).deployReleased(`steps: [{weight: 50}]`)
	a.underLoad(func() {
		a.update(version("v2"), ingressAnnotation(key, filter))
		assert.Contains(t, a.await(zv1.ConditionStalled).Message, "syntax error")
		assert.Equal(t, []string{"app-v1"}, a.names(t, stacks))

		a.update(ingressAnnotation(key, filter+")"))
		a.awaitStable("v2")
	})
}
