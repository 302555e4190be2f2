package forecast

import (
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// stackSet is a valid manifest of twelve lines. What is appended to it goes into its spec, from line 13.
const stackSet = `apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: app}
spec:
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers: [{name: app, image: app, ports: [{containerPort: 80}]}]
`

// routed is stackSet with a router, on line 13.
const routed = stackSet + "  ingress: {hosts: [app.test], backendPort: 80}\n"

// analysisTemplate returns a manifest whose one metric, on line 6, has a condition.
func analysisTemplate(condition string) string {
	return `apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata: {name: check}
spec:
  metrics:
    - {name: up, count: 1, prometheus: {endpoint: main, query: up}, successCondition: "` + condition + `"}
`
}

// requestFor asks for an offline plan of a text, by a controller that has every feature turned on.
func requestFor(text string) Request {
	options := builtin.DefaultOptions()
	for _, flag := range builtin.Flags() {
		if flag.EnablesSupport() {
			options.Flags.Turn(flag.Name, true)
		}
	}
	return Request{
		Paths:     []string{document.Stdin},
		Stdin:     strings.NewReader(text),
		Namespace: "shop",
		Options:   options,
		Now:       time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC),
	}
}

func plan(t *testing.T, request Request) *Report {
	t.Helper()
	report, err := Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// manifestOf returns the one manifest of a text, read but not yet checked against its schema.
func manifestOf(t *testing.T, text string) *manifest {
	t.Helper()
	r := newRun(requestFor(text))
	manifests, _ := r.read()
	if len(manifests) != 1 {
		t.Fatalf("there are %d manifests, and the problems %+v", len(manifests), r.report.Problems)
	}
	return manifests[0]
}

func inShop(kind model.Kind, name string) model.Key { return keyOf(kind, "shop", name) }
