package forecast

import (
	"strings"
	"testing"
)

const referring = `apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: app}
spec:
  workloadRef: {kind: Deployment, name: web, service: web}
  ingress: {hosts: [app.test], backendPort: 80}
  release: {steps: [{weight: 10}]}
`

const referenced = referring + `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {stackset-controller.zalando.org/released-by: app}}
spec:
  minReadySeconds: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
`

func TestPlanOfAReferencedWorkload(t *testing.T) {
	cloneSet := []string{"kind: Deployment", "kind: CloneSet", "apps/v1", "apps.kruise.io/v1alpha1"}
	for name, test := range map[string]struct {
		text  string
		edits []string
		valid bool
		want  string
	}{
		"in the files":       {referenced, nil, true, "+ spec.paused: true"},
		"a CloneSet":         {referenced, cloneSet, true, `+ spec.updateStrategy.partition: "100%"`},
		"made up":            {referring, nil, true, "Deployment shop/web is taken to exist"},
		"a made-up CloneSet": {referring, cloneSet, true, "CloneSet shop/web is taken to exist"},
		"a named port":       {referring, []string{"backendPort: 80", "backendPort: http"}, true, "Service shop/web is"},
		"no label":           {referenced, []string{"released-by", "team"}, false, "has not opted in"},
		"another's Service":  {referenced, []string{"selector: {app: web}", "selector: {app: db}"}, false, "not select"},
		"paused in Git":      {referenced, []string{"minReadySeconds: 1", "paused: false"}, false, "spec.paused of"},
		"replicas in Git": {
			referenced, append([]string{"minReadySeconds", "replicas"}, cloneSet...), false, "spec.replicas of CloneSet web",
		},
		"a missing template": {referenced, []string{"weight: 10", "analysis: [{template: up}]"}, false, "the next version"},
		"no StackSet":        {strings.TrimPrefix(referenced, referring), nil, true, "its StackSet is not in the files"},
	} {
		report := plan(t, requestFor(strings.NewReplacer(test.edits...).Replace(test.text)))
		if text := report.Text(false); report.Valid != test.valid || !strings.Contains(text, test.want) {
			t.Errorf("%s: want %t and %q, got\n%s", name, test.valid, test.want, text)
		}
	}
}
