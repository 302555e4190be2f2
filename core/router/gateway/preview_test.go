package gateway

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPreviews(t *testing.T) {
	hosts := func(hostnames ...gwv1.Hostname) func(*router.Input) {
		return func(in *router.Input) { in.StackSet.Spec.HTTPRoute.Hostnames = hostnames }
	}
	dropBlock := func(in *router.Input) { in.StackSet.Spec.HTTPRoute = nil }
	awaitSuccessor := func(in *router.Input) {
		in.Owned = model.Objects{liveRoute(in)}
		dropBlock(in)
	}
	forward := func(in *router.Input) { in.Stacks[0].Annotations = map[string]string{v1.AnnotationForward: "fwd"} }
	for name, c := range map[string]struct {
		exists bool
		edit   func(*router.Input)
		want   []string
	}{
		"hosts in the domain":      {false, hosts("a.example.org", "b.example.org"), []string{"create [app-v1.example.org]"}},
		"a host elsewhere":         {false, hosts("app.example.com"), nil},
		"a host that ends like it": {false, hosts("myexample.org"), nil},
		"an unrouted arm":          {false, func(in *router.Input) { in.Stacks[0].ArmOf = "experiment" }, nil},
		"the host has moved":       {true, hosts("app.example.com"), []string{"delete []"}},
		"the Stack forwards":       {true, forward, []string{"delete []"}},
		"the block is invalid":     {true, func(in *router.Input) { in.StackSet.Spec.HTTPRoute.BackendPort = 0 }, nil},
		"the route is leaving":     {true, awaitSuccessor, nil},
		"the route has left":       {true, dropBlock, []string{"delete []"}},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			if c.exists {
				in.Stacks[0].Owned = model.Objects{&gwv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Name: "app-v1"}}}
			}
			c.edit(in)
			b := newBuilder(in)
			Router{}.Read(in, router.Role{Leaving: in.StackSet.Spec.HTTPRoute == nil}).PlanPreview(b, 0)
			var got []string
			for _, w := range b.Writes {
				got = append(got, fmt.Sprintf("%s %v", w.Verb, Router{}.Hosts(w.Object())))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("the writes are %q, want %q", got, c.want)
			}
		})
	}
}

func TestAPreviewStaysOffAMesh(t *testing.T) {
	public := gwv1.ParentReference{Name: "public"}
	mesh := gwv1.ParentReference{Group: new(gwv1.Group), Kind: new(gwv1.Kind("Service")), Name: "app"}
	both := []gwv1.ParentReference{public, mesh}
	for name, c := range map[string]struct {
		parents, live []gwv1.ParentReference
		invalid       bool
		want          []string
	}{
		"beside a gateway":       {both, nil, false, []string{"create", "public"}},
		"alone":                  {both[1:], nil, false, nil},
		"one that is there":      {both, both, false, []string{"update", "public"}},
		"one on the mesh alone":  {both[1:], both[1:], false, []string{"delete"}},
		"under an invalid block": {both, both, true, []string{"delete"}},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			in.StackSet.Spec.HTTPRoute.ParentRefs = c.parents
			if c.invalid {
				in.StackSet.Spec.HTTPRoute.BackendPort = 0
			}
			if c.live != nil {
				live := &gwv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Name: "app-v1"}}
				live.Spec.ParentRefs = c.live
				in.Stacks[0].Owned = model.Objects{live}
			}
			b := newBuilder(in)
			read(in, nil).PlanPreview(b, 0)
			var got []string
			for _, w := range b.Writes {
				got = append(got, fmt.Sprint(w.Verb))
				if want, is := w.Want.(*gwv1.HTTPRoute); is {
					for _, ref := range want.Spec.ParentRefs {
						got = append(got, string(ref.Name))
					}
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("the verb and the parents are %q, want %q", got, c.want)
			}
		})
	}
}
