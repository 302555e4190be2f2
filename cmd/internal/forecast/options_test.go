package forecast

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

func TestClusterDomainsAreGuessedOnlyWhereTheyMatter(t *testing.T) {
	const external = stackSet + "  externalIngress: {backendPort: 80}\n"
	for name, test := range map[string]struct {
		text, liveHost, note string
		given, want          []string
	}{
		"given":             {text: routed, liveHost: "old.b.test", given: []string{"a.test"}, want: []string{"a.test"}},
		"guessed":           {text: routed, liveHost: "old.b.test", want: []string{"b.test"}, note: "taken to be b.test"},
		"namespaced":        {text: routed, liveHost: "old.shop.b.test", want: []string{"b.test"}, note: "to be on"},
		"nothing to go by":  {text: routed, liveHost: "b.test", note: "pass the controller's --cluster-domain"},
		"no router":         {text: stackSet, liveHost: "old.b.test"},
		"no routes to make": {text: external, liveHost: "old.b.test"},
	} {
		r := newRun(requestFor(""))
		r.Options.ClusterDomains = test.given
		old := inShop(model.KindStack, "old")
		r.put(standInStack(old))
		rules := []networkingv1.IngressRule{{Host: test.liveHost}}
		r.put(&networkingv1.Ingress{ObjectMeta: metaOf(old), Spec: networkingv1.IngressSpec{Rules: rules}})
		m := manifestOf(t, test.text)
		r.admitLocally(m, m.written.Object)
		r.index.Put(m.stored)

		got := r.container(r.index, m.stored).Options.ClusterDomains
		notes := strings.Join(r.report.Notes, "\n")
		if !slices.Equal(got, test.want) || !strings.Contains(notes, test.note) || test.note == "" && notes != "" {
			t.Errorf("%s: got %q with the notes %q, want %q with %q", name, got, notes, test.want, test.note)
		}
	}
}

func TestEndpointsAreCheckedOnlyAgainstTheControllersFile(t *testing.T) {
	for name, test := range map[string]struct {
		file         string
		valid, noted bool
	}{
		"no file":             {"", true, true},
		"listed":              {"endpoints: [{name: main}]", true, false},
		"not listed":          {"endpoints: [{name: other}]", false, false},
		"another namespace's": {"endpoints: [{name: main, namespaces: [bank]}]", false, false},
		"a misspelt field":    {"endpoints: [{name: main, namespace: [shop]}]", false, false},
	} {
		request := requestFor(analysisTemplate("result > 0.0"))
		if test.file != "" {
			request.EndpointsFile = filepath.Join(t.TempDir(), "endpoints.yaml")
			if err := os.WriteFile(request.EndpointsFile, []byte(test.file), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		report := plan(t, request)
		noted := strings.Contains(strings.Join(report.Notes, "\n"), "endpoint names are not checked")
		if report.Valid != test.valid || noted != test.noted {
			t.Errorf("%s: the problems are %+v, and the notes %q", name, report.Problems, report.Notes)
		}
	}
}
