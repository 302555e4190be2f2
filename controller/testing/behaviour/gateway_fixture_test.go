package behaviour_test

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const redirectRule = `{matches: [{path: {type: PathPrefix, value: /old}}], ` +
	`filters: [{type: RequestRedirect, requestRedirect: {hostname: new.example.org, statusCode: 301}}]}`

// httpRoute lays the inside of a YAML flow mapping over spec.httpRoute.
func httpRoute(text string) sim.Option {
	return func(set *v1.StackSet) { mustOverlay("{"+text+"}", set.Spec.HTTPRoute) }
}

func pathRule(path string) string {
	return `{matches: [{path: {type: PathPrefix, value: ` + path + `}}]}`
}

// yamlList returns a YAML list whose items have their position in place of the %d.
func yamlList(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (f *fixture) route() *gwv1.HTTPRoute {
	f.t.Helper()
	return get[*gwv1.HTTPRoute](f, sim.App)
}

// wantRules checks an HTTPRoute's rules, each as "paths headers > backend:port*weight mirror".
func (f *fixture) wantRules(name string, want ...string) {
	f.t.Helper()
	var got []string
	for _, rule := range get[*gwv1.HTTPRoute](f, name).Spec.Rules {
		var words []string
		for _, match := range rule.Matches {
			words = append(words, *match.Path.Value)
			for _, header := range match.Headers {
				operator := "~"
				if *header.Type == gwv1.HeaderMatchExact {
					operator = "="
				}
				words = append(words, fmt.Sprint(header.Name, operator, header.Value))
			}
		}
		words = append(words, ">")
		for _, backend := range rule.BackendRefs {
			words = append(words, fmt.Sprintf("%s:%d*%d", backend.Name, *backend.Port, *backend.Weight))
		}
		for _, filter := range rule.Filters {
			switch mirror := filter.RequestMirror; {
			case mirror == nil:
				words = append(words, string(filter.Type))
			case mirror.Fraction != nil:
				words = append(words,
					fmt.Sprintf("%s@%d/%d", mirror.BackendRef.Name, mirror.Fraction.Numerator, *mirror.Fraction.Denominator))
			default:
				words = append(words, fmt.Sprintf("%s@%d", mirror.BackendRef.Name, ptr.Deref(mirror.Percent, 100)))
			}
		}
		got = append(got, strings.Join(words, " "))
	}
	wantEqual(f.t, "the rules of HTTPRoute "+name, got, want)
}
