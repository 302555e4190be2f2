package snapshot

import (
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func deployment(name, team, memory string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metadata(name, "3", stack("a"))}
	d.Labels = map[string]string{"team": team, "tier": "web"}
	d.Annotations = map[string]string{}
	var container corev1.Container
	container.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)}
	d.Spec.Template.Spec.Containers = []corev1.Container{container}
	return d
}

func limits(d *appsv1.Deployment) corev1.ResourceList {
	return d.Spec.Template.Spec.Containers[0].Resources.Limits
}

func oneMap[M ~map[K]V, K comparable, V any](a, b M) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func TestCacheSharesEqualMapsAndChangesNoContent(t *testing.T) {
	cache, _ := twoStackSets()
	first, twin := deployment("first", "red", "1Gi"), deployment("twin", "red", "1Gi")
	// The same amount, spelt otherwise, has to stay as it is spelt.
	for _, d := range []*appsv1.Deployment{first, twin, deployment("other", "blue", "1073741824")} {
		before := d.DeepCopy()
		cache.Put(d)
		if !reflect.DeepEqual(d, before) {
			t.Errorf("the cache has changed %v to %v", before, d)
		}
	}
	if !oneMap(first.Labels, twin.Labels) || !oneMap(limits(first), limits(twin)) {
		t.Error("equal maps are held twice")
	}
}

func TestCacheKeepsAMapOnlyWhileItIsUsed(t *testing.T) {
	cache, _ := twoStackSets()
	first := deployment("first", "red", "1Gi")
	second := deployment("second", "red", "1Gi")
	late := deployment("late", "red", "1Gi")
	cache.Put(first)
	cache.Put(second)
	cache.Delete(first)
	cache.Put(late)
	if !oneMap(second.Labels, late.Labels) {
		t.Error("a map that is still in use was forgotten")
	}
	cache.Put(deployment("second", "blue", "2Gi"))
	cache.Replace("Deployment", nil, "9")
	if left := len(cache.shared.texts.byHash) + len(cache.shared.resources.byHash); left != 0 {
		t.Errorf("%d maps outlive their objects", left)
	}
}

func TestAStackSharesOnlyATemplateThatItEquals(t *testing.T) {
	application := func(image string) (a v1.Application) {
		a.PodTemplate.Spec.Containers = []corev1.Container{{Name: "app", Image: image}}
		return a
	}
	for image, wantShared := range map[string]bool{"offered": true, "edited": false} {
		set := &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: "app", UID: "set"}}
		set.Spec.StackTemplate.Spec.Version, set.Spec.StackTemplate.Spec.Application = "v1", application("offered")
		made := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: "app-v1"}}
		made.Labels, made.Spec.Application = map[string]string{v1.LabelStackVersion: "v1"}, application(image)
		made.OwnerReferences = []metav1.OwnerReference{model.Reference(set)}
		before := made.DeepCopy()
		shareWithOwner(made, set)
		if !reflect.DeepEqual(made, before) {
			t.Errorf("%s: sharing has changed %v to %v", image, before, made)
		}
		shared := &made.Spec.PodTemplate.Spec.Containers[0] == &set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0]
		if shared != wantShared {
			t.Errorf("%s: shared is %v, want %v", image, shared, wantShared)
		}
	}
}
