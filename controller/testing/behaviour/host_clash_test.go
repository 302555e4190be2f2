package behaviour_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHostClashes(t *testing.T) {
	all := func(options ...sim.Option) sim.Option {
		return func(set *v1.StackSet) {
			for _, option := range options {
				option(set)
			}
		}
	}
	annotated := func(key, value string) sim.Option {
		return spec(fmt.Sprintf(`ingress: {metadata: {annotations: {%s: '%s'}}}`, key, value))
	}
	group := func(route string) sim.Option {
		return all(sim.ViaRouteGroup, spec(`routegroup: {routes: [`+route+`]}`))
	}
	gateway := func(text string) sim.Option { return all(sim.ViaGateway, spec(`httpRoute: {`+text+`}`)) }
	mesh := func(service, hostname string) sim.Option {
		return gateway(`hostnames: [` + hostname + `], parentRefs: [{group: "", kind: Service, name: ` + service + `}]`)
	}
	centralGroup := all(sim.ViaRouteGroup, inCentralMode)
	const shared, own = `"app.example.org"`, `"app-v1.example.org"`
	for name, c := range map[string]struct {
		ours, theirs sim.Option
		host         string
	}{
		"Ingresses":                   {sim.ViaIngress, sim.ViaIngress, shared},
		"an Ingress and a RouteGroup": {spec(`ingress: {path: ""}`), sim.ViaRouteGroup, shared},
		"segments and central routes": {sim.ViaIngress, inCentralMode, shared},
		"central RouteGroups":         {centralGroup, centralGroup, shared},
		"HTTPRoutes":                  {sim.ViaGateway, sim.ViaGateway, shared},
		"HTTPRoutes for any host":     {gateway(`hostnames: []`), gateway(`hostnames: []`), "any host"},
		"one Service in a mesh":       {mesh("cart", "a.test"), mesh("cart", "b.test"), `"cart"`},
		"a greater weight":            {sim.ViaIngress, annotated(keyPredicate, "Weight(9)"), shared},
		"one method of two": {
			group(`{path: /a, methods: [GET]}`), group(`{path: /a, methods: [PUT, GET]}`), shared,
		},
		"a Stack's own host":    {sim.ViaIngress, spec(`ingress: {hosts: [app-v1.example.org], path: /secret}`), own},
		"the same on a gateway": {sim.ViaGateway, gateway(`hostnames: [app-v1.example.org]`), own},

		"other hosts":      {sim.ViaIngress, spec(`ingress: {hosts: [b.example.org]}`), ""},
		"other paths":      {sim.ViaIngress, spec(`ingress: {path: /api}`), ""},
		"other subtrees":   {sim.ViaRouteGroup, group(`{pathSubtree: /api}`), ""},
		"other methods":    {group(`{path: /a, methods: [GET]}`), group(`{path: /a, methods: [PUT]}`), ""},
		"other predicates": {sim.ViaIngress, annotated(keyPredicate, `Header("A", "b")`), ""},
		"other classes":    {sim.ViaIngress, annotated("kubernetes.io/ingress.class", "internal"), ""},
		"other gateways":   {sim.ViaGateway, gateway(`parentRefs: [{name: internal}]`), ""},
		"other Services":   {mesh("cart", "a.test"), mesh("stock", "a.test"), ""},
		"other matches":    {sim.ViaGateway, gateway(`rules: [{matches: [{path: {type: PathPrefix, value: /api}}]}]`), ""},
		"other routers":    {sim.ViaIngress, sim.ViaGateway, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, c.ours)
			f.create(c.theirs, func(set *v1.StackSet) { set.Name = "secret" })
			theirs := get[*v1.StackSet](f, "secret")
			if c.host == "" {
				f.wantHealthy(f.set())
				f.wantHealthy(theirs)
				return
			}
			f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonHostClash, c.host)
			f.wantCondition(theirs, v1.ConditionWarning, v1.ReasonHostClash, c.host)
			f.wantWarning("app", "FailedManageStackSet", c.host)
			message := meta.FindStatusCondition(f.set().Status.Conditions, v1.ConditionWarning).Message
			if strings.Contains(message, "secret") {
				t.Errorf("the warning tells of the other StackSet: %s", message)
			}

			f.Delete(model.KindStackSet, "secret")
			f.settle()
			f.wantHealthy(f.set())
		})
	}
}

func TestAnIdleStackClaimsNoneOfItsFormerHosts(t *testing.T) {
	f := deploy(t)
	f.change(sim.Version("v2"), spec(`ingress: {hosts: [b.example.org]}`))
	f.create(func(set *v1.StackSet) { set.Name = "heir" })
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonRoutesDiffer, "another StackSet")
	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.wantHealthy(f.set())
	f.wantHealthy(get[*v1.StackSet](f, "heir"))
}
