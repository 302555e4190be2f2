package gateway

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWhichNeighboursRefuseAMatch(t *testing.T) {
	const (
		refusal   = "would take requests from a route of another namespace, which"
		oneHeader = "rules: [{matches: [{headers: [{name: a, value: b}]}]}]"
	)
	tooMany := "rules: [" + strings.Repeat("{}, ", maxNeighbourMatches) + "{}]"
	for name, c := range map[string]struct {
		spec  string
		older bool
		want  string
	}{
		"a longer path":          {"rules: [{matches: [{path: {value: /api}}]}]", true, ""},
		"an exact path":          {"rules: [{matches: [{path: {type: Exact, value: /}}]}]", true, ""},
		"a method":               {"rules: [{matches: [{method: POST}]}]", true, ""},
		"a query parameter":      {"rules: [{matches: [{queryParams: [{name: a, value: b}]}]}]", false, refusal},
		"a header":               {oneHeader, false, refusal},
		"a header and its age":   {oneHeader, true, ""},
		"two headers":            {"rules: [{matches: [{headers: [{name: a}, {name: b}]}]}]", false, ""},
		"only its age":           {"rules: [{}]", true, refusal},
		"a route that has lost":  {"rules: [{}]", false, ""},
		"another host name":      {oneHeader + ", hostnames: [b.example.org]", false, ""},
		"another gateway":        {oneHeader + ", parentRefs: [{namespace: team, name: public}]", false, ""},
		"one of the listeners":   {oneHeader + ", parentRefs: [{namespace: shop, name: public, port: 80}]", false, refusal},
		"too many to go through": {tooMany, false, "over 10000"},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			in.StackSet.Namespace = "shop"
			live := liveRoute(in)
			live.CreationTimestamp = metav1.NewTime(noon)

			other := &gwv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "api"}}
			other.CreationTimestamp = metav1.NewTime(noon.Add(time.Hour))
			if c.older {
				other.CreationTimestamp = metav1.NewTime(noon.Add(-time.Hour))
			}
			other.Spec.Hostnames = []gwv1.Hostname{"app.example.org"}
			other.Spec.ParentRefs = []gwv1.ParentReference{{Namespace: new(gwv1.Namespace("shop")), Name: "public"}}
			if err := yaml.UnmarshalStrict([]byte("{"+c.spec+"}"), &other.Spec); err != nil {
				t.Fatal(err)
			}
			in.Neighbours = model.Objects{outline(other, model.StubOf(other).ObjectMeta)}

			match := []v1.Match{{Headers: []v1.ValueMatch{{Name: "X-Beta", Value: "1"}}}}
			wantWords(t, read(in, live).CheckMatchAndMirror(router.MatchAndMirror{Candidate: 1, Match: match}), c.want)
			wantWords(t, read(in, live).CheckMatchAndMirror(router.MatchAndMirror{Candidate: 1, Mirror: traffic.Total}), "")
		})
	}
}
