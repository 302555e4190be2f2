package assemble_test

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestNeighboursAreTheOtherRoutesOnTheHostsWhileAMirrorMayBeDue(t *testing.T) {
	mirrors := &v1.Release{Steps: []v1.Step{{Mirror: 10}}}
	all := []string{"a/api", "b/api", "b/every-host"}
	for name, c := range map[string]struct {
		plan   *v1.Release
		status *v1.ReleaseStatus
		want   []string
	}{
		"no release":       {nil, nil, nil},
		"no such step":     {&v1.Release{Steps: []v1.Step{{}}}, &v1.ReleaseStatus{Stable: "app-v1"}, nil},
		"at rest":          {mirrors, &v1.ReleaseStatus{Stable: "app-v2"}, nil},
		"no status yet":    {mirrors, nil, all},
		"a new version":    {mirrors, &v1.ReleaseStatus{Stable: "app-v1"}, all},
		"a plan under way": {&v1.Release{}, &v1.ReleaseStatus{Stable: "app-v1", Plan: mirrors}, all},
	} {
		t.Run(name, func(t *testing.T) {
			set := &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "app", UID: "1"}}
			set.Spec.StackTemplate.Spec.Version = "v2"
			set.Spec.Ingress = &v1.Ingress{Hosts: []string{"shop", "www"}}
			set.Spec.Release, set.Status.Release = c.plan, c.status
			index := model.NewIndex(builtin.Kinds())
			index.Put(set)
			put := func(meta metav1.ObjectMeta, hosts ...string) {
				route := &networkingv1.Ingress{ObjectMeta: meta}
				for _, host := range hosts {
					route.Spec.Rules = append(route.Spec.Rules, networkingv1.IngressRule{Host: host})
				}
				index.Put(route)
			}
			owners := []metav1.OwnerReference{model.Reference(set)}
			put(metav1.ObjectMeta{Namespace: "a", Name: "app", OwnerReferences: owners}, "shop")
			put(metav1.ObjectMeta{Namespace: "b", Name: "every-host"}, "")
			put(metav1.ObjectMeta{Namespace: "b", Name: "api"}, "shop", "www", "www")
			put(metav1.ObjectMeta{Namespace: "a", Name: "api"}, "www")
			put(metav1.ObjectMeta{Namespace: "a", Name: "moved"}, "shop", "shop")
			put(metav1.ObjectMeta{Namespace: "a", Name: "moved"}, "blog")

			container := assemble.With(assemble.Container(index, model.OwnerOf(set)), nil, nil)
			var got []string
			for _, route := range container.Neighbours {
				got = append(got, route.GetNamespace()+"/"+route.GetName())
			}
			fixtures.Expect(t, "the neighbours", got, c.want)
		})
	}
}
