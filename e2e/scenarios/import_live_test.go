package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAnImportedIngressLosesNoRequest(t *testing.T) {
	s := newScenario(t)
	a := &app{scenario: s, name: "front", host: "front." + s.namespace + "." + sandbox.ClusterDomain}
	old := strings.ReplaceAll(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
spec:
  replicas: 2
  selector: {matchLabels: {app: front}}
  template:
    metadata:
      labels: {app: front, stack-version: legacy}
      annotations: {sandbox.stackshift.io/start-delay: 2s}
    spec:
      containers: [{name: app, image: "app:1", ports: [{containerPort: 8080}]}]
---
apiVersion: v1
kind: Service
metadata: {name: front}
spec: {selector: {app: front}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: front}
spec:
  rules:
    - host: HOST
      http:
        paths:
          - {path: /, pathType: ImplementationSpecific, backend: {service: {name: front, port: {number: 80}}}}
`, "HOST", a.host)
	s.applyText(old)
	s.eventually(func(t *assert.CollectT) { assert.Equal(t, map[string]int{"legacy": 5}, s.sample(t, a.host, 5).Served) })
	imported := s.newCLIUserWith(importRules()).expect("kubectl stackset import deployment/front 2>/dev/null", 0)

	counts := a.underLoad(func() {
		s.applyText(imported)
		a.await(zv1.ConditionReady)
		routes := s.cluster.Kube.NetworkingV1().Ingresses(s.namespace)
		require.NoError(t, routes.Delete(t.Context(), "front", metav1.DeleteOptions{}))
	})
	assert.Positive(t, counts.Served["legacy"])
	assert.Positive(t, counts.Served["v1"])
	t.Log(counts)
}
