package scenarios

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// mutations are JSON patches by resource. Each adds something, or overrules the daemon, or both.
var mutations = map[string]string{
	"deployments": `[
		{"op": "add", "path": "/spec/template/spec/containers/0/env", "value": [{"name": "INJECTED", "value": "yes"}]},
		{"op": "add", "path": "/spec/template/spec/containers/0/image", "value": "mirror.example.org/app"},
		{"op": "add", "path": "/spec/minReadySeconds", "value": 0}]`,
	"ingresses": `[
		{"op": "add", "path": "/metadata/annotations/example.org~1admitted", "value": "yes"},
		{"op": "add", "path": "/metadata/annotations/example.org~1tier", "value": "bronze"}]`,
	"horizontalpodautoscalers": `[{"op": "add", "path": "/spec/maxReplicas", "value": 3}]`,
}

func TestMutatingWebhookIsNotFought(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]edit{"segments": segmentMode, "central": centralMode} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			installWebhook(s)
			a := s.deploy("app", mode, autoscaled(1, 10, utilization(zv1.MetricCPU, 60)), func(set *zv1.StackSet) {
				set.Spec.Ingress.Metadata.Annotations = map[string]string{"example.org/tier": "gold"}
				set.Spec.StackTemplate.Spec.MinReadySeconds = 1
			})
			a.ship("v2")
			a.switchTo(weights{"v1": 60, "v2": 40})

			s.assertRests()
			assert.Equal(t, "mirror.example.org/app", s.deployment(t, "app-v1").Spec.Template.Spec.Containers[0].Image)
			assert.Equal(t, "bronze", s.ingress(t, "app-v1").Annotations["example.org/tier"])
			assert.EqualValues(t, 3, s.hpa(t, "app-v1").Spec.MaxReplicas)

			// A new process cannot know that a repair is futile until it has tried.
			before := len(s.objectWrites())
			require.NoError(t, s.daemon.Restart(patiently(t)))
			s.eventually(func(t *assert.CollectT) { assert.Greater(t, len(s.objectWrites()), before) })
			s.assertRests()
			tried := map[string]bool{}
			for _, write := range s.objectWrites()[before:] {
				assert.False(t, tried[write.Resource+"/"+write.Name], "a second futile write: %s", write)
				tried[write.Resource+"/"+write.Name] = true
			}

			a.underLoad(func() { a.switchTo(weights{"v2": 100}) })
			a.assertServed(weights{"v2": 100})
			assert.Equal(t, "1", s.deployment(t, "app-v1").Annotations["deployment.kubernetes.io/revision"],
				"pods were restarted")
		})
	}
}

// installWebhook returns once the API server applies the mutations to the scenario's namespace.
func installWebhook(s *scenario) {
	server := httptest.NewTLSServer(http.HandlerFunc(admit))
	s.t.Cleanup(server.Close)
	var rules []registrationv1.RuleWithOperations
	for resource := range mutations {
		rules = append(rules, registrationv1.RuleWithOperations{
			Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
			Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
		})
	}
	configurations := s.cluster.Kube.AdmissionregistrationV1().MutatingWebhookConfigurations()
	_, err := configurations.Create(s.t.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "mutate.example.org",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: rules,
			NamespaceSelector: &metav1.LabelSelector{
				MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace},
			},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		assert.NoError(s.t, configurations.Delete(context.WithoutCancel(s.t.Context()), s.namespace, metav1.DeleteOptions{}))
	})

	s.eventually(func(t *assert.CollectT) {
		trial, err := s.cluster.Kube.NetworkingV1().Ingresses(s.namespace).Create(s.t.Context(), &networkingv1.Ingress{
			ObjectMeta: metav1.ObjectMeta{Name: "trial", Annotations: map[string]string{"example.org/admitted": "no"}},
			Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: "trial.example.org"}}},
		}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		require.NoError(t, err)
		assert.Equal(t, "yes", trial.Annotations["example.org/admitted"])
	})
}

func admit(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true,
		PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(mutations[review.Request.Resource.Resource]),
	}
	_ = json.NewEncoder(w).Encode(review) // The API server reports a broken reply.
}
