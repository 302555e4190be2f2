package snapshot

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAServicesOutlineIsKeptOnlyForWorkloadRef(t *testing.T) {
	owner := []metav1.OwnerReference{model.Reference(stackSet("a"))}
	for name, test := range map[string]struct {
		meta     metav1.ObjectMeta
		on, kept bool
	}{
		"foreign":            {},
		"foreign, and named": {on: true, kept: true},
		"ours":               {meta: metav1.ObjectMeta{OwnerReferences: owner}, kept: true},
		"offered to a StackSet": {
			meta: metav1.ObjectMeta{Annotations: map[string]string{v1.AnnotationAdoptBy: "a"}}, kept: true,
		},
	} {
		options := builtin.DefaultOptions()
		options.Flags.Turn(model.FlagWorkloadRef, test.on)
		cache := NewCache(&options, func(model.Owner, Urgency) {})
		service := &corev1.Service{ObjectMeta: test.meta, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "a"}}}
		cache.Put(kube.Shrink(service))
		if _, kept := cache.get(model.KeyOf(service)).(*corev1.Service); kept != test.kept {
			t.Errorf("%s: its selector is kept: %t", name, kept)
		}
	}
}
