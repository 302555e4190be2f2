package skipper

import (
	"testing"

	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWhatRefusesAMatchOrAMirror(t *testing.T) {
	annotate := func(key string) func(fixture) {
		return func(f fixture) { f.first.Spec.Ingress.Metadata.Annotations = map[string]string{key: "X()"} }
	}
	onlyGet := func(f fixture) {
		route := &f.second.Spec.RouteGroup.Routes[0]
		route.Methods = append(route.Methods, "GET")
	}
	for name, c := range map[string]struct {
		edit          func(fixture)
		match, mirror string
	}{
		"equal routes":      {func(fixture) {}, "", ""},
		"no route":          {func(f fixture) { f.second.Spec.Routing = v1.Routing{} }, "no route", "no route"},
		"a kind is lost":    {func(f fixture) { f.second.Spec.Ingress = nil }, "each kind", "each kind"},
		"a kind is gained":  {func(f fixture) { f.first.Spec.Ingress = nil }, "", ""},
		"custom routes":     {annotate(annotationRoutes), "would outrank", "would outrank"},
		"central mode":      {func(f fixture) { f.setMode("central") }, "", "needs traffic segments"},
		"a host is lost":    {func(f fixture) { f.first.Spec.Ingress.Hosts[0] = "b" }, "", "hosts and paths"},
		"another path":      {func(f fixture) { f.second.Spec.Ingress.Path = "/a" }, "", "hosts and paths"},
		"another predicate": {annotate(annotationPredicate), "", "methods and predicates"},
		"a syntax error": {
			func(f fixture) { f.second.Spec.RouteGroup.Routes[0].Filters = []string{"x"} }, "syntax error", "syntax error",
		},
		"another method": {onlyGet, "", "methods and predicates"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(viaBoth)
			c.edit(f)
			refusal := func(asked router.MatchAndMirror) string {
				if err := f.read().CheckMatchAndMirror(asked); err != nil {
					return err.Error()
				}
				return ""
			}
			wantWords(t, refusal(router.MatchAndMirror{Candidate: 1, Match: []v1.Match{{}}}), c.match)
			wantWords(t, refusal(router.MatchAndMirror{Candidate: 1, Mirror: 1}), c.mirror)
		})
	}
}
