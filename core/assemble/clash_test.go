package assemble_test

import (
	"fmt"
	"slices"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// hostedRoute is an Ingress of the Stack app-v1 in some namespace, or a foreign one.
type hostedRoute struct {
	namespace, name, path string
	hosts                 []string
	foreign               bool
}

func (r hostedRoute) preview() bool { return r.name == "app-v1" }

func (r hostedRoute) object() model.Object {
	ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: r.name}}
	ingress.Labels = map[string]string{v1.LabelStackSet: "app"}
	if !r.foreign {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: "app-v1", UID: "stack"}}
		ingress.OwnerReferences = []metav1.OwnerReference{model.Reference(stack)}
	}
	for _, host := range r.hosts {
		rule := networkingv1.IngressRule{Host: host}
		rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{Path: r.path}}}
		ingress.Spec.Rules = append(ingress.Spec.Rules, rule)
	}
	return ingress
}

func appIn(namespace string) model.Object {
	return &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "app"}}
}

// clashesByPairs compares every two routes.
func clashesByPairs(routes map[model.Key]hostedRoute, namespace string) map[model.Clash]bool {
	clashes := map[model.Clash]bool{}
	for _, own := range routes {
		for _, other := range routes {
			rivals := own.namespace == namespace && other.namespace != namespace && !own.foreign && !other.foreign
			for _, host := range own.hosts {
				if rivals && slices.Contains(other.hosts, host) && (own.path == other.path || own.preview() != other.preview()) {
					clashes[model.Clash{Host: host, OfStack: own.preview()}] = true
				}
			}
		}
	}
	return clashes
}

func TestTheIndexKnowsTheClashesAfterAnyChanges(t *testing.T) {
	namespaces := []string{"a", "b", "c"}
	rapid.Check(t, func(t *rapid.T) {
		index, routes := model.NewIndex(builtin.Kinds()), map[model.Key]hostedRoute{}
		for range 30 {
			route := hostedRoute{
				namespace: rapid.SampledFrom(namespaces).Draw(t, "namespace"),
				name:      rapid.SampledFrom([]string{"app-v1", "app-v1-traffic-segment"}).Draw(t, "name"),
				path:      rapid.SampledFrom([]string{"/", "/api"}).Draw(t, "path"),
				hosts:     rapid.SliceOfN(rapid.SampledFrom([]string{"x.test", "y.test", ""}), 0, 3).Draw(t, "hosts"),
				foreign:   rapid.IntRange(0, 5).Draw(t, "owner") == 5,
			}
			if key := model.KeyOf(route.object()); len(route.hosts) == 0 {
				index.Delete(key)
				delete(routes, key)
			} else {
				index.Put(route.object())
				routes[key] = route
			}
			for _, namespace := range namespaces {
				got, want := index.Clashes(appIn(namespace)), clashesByPairs(routes, namespace)
				if len(got) != len(want) || slices.ContainsFunc(got, func(clash model.Clash) bool { return !want[clash] }) {
					t.Fatalf("%s: got %v, want %v", namespace, got, want)
				}
			}
		}
	})
}

func sharedHostIndex(applications int) *model.Index {
	index := model.NewIndex(builtin.Kinds())
	for i := range applications {
		index.Put(hostedRoute{fmt.Sprint(i), "segment", fmt.Sprint("/", i), []string{"shop.test"}, false}.object())
	}
	return index
}

func TestSharingAHostCostsAPassNoAllocation(t *testing.T) {
	index, set := sharedHostIndex(1000), appIn("7")
	var clashes []model.Clash
	allocations := testing.AllocsPerRun(10, func() { clashes = index.Clashes(set) })
	if allocations > 0 || clashes != nil {
		t.Errorf("got %v with %v allocations", clashes, allocations)
	}
}

// BenchmarkClashes takes the same time at both sizes.
func BenchmarkClashes(b *testing.B) {
	for _, applications := range []int{2, 1000} {
		b.Run(fmt.Sprint(applications), func(b *testing.B) {
			index, set := sharedHostIndex(applications), appIn("1")
			for b.Loop() {
				index.Clashes(set)
			}
		})
	}
}
