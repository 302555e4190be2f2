package snapshot

import (
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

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

func TestAPodTemplateIsHeldOnce(t *testing.T) {
	pod := func(image string) corev1.PodSpec {
		return corev1.PodSpec{Containers: []corev1.Container{{Image: image, Env: []corev1.EnvVar{{Name: "A", Value: "b"}}}}}
	}
	set := stackSet("c")
	set.Spec.StackTemplate.Spec.PodTemplate.Spec = pod("new")
	made := &v1.Stack{ObjectMeta: metadata("c-v1", "4", set)}
	made.Spec.PodTemplate.Spec = pod("old")
	running := &appsv1.Deployment{ObjectMeta: metadata("c-v1", "5", made)}
	running.Spec.Template.Spec = pod("old")
	running.Spec.Template.Spec.Containers[0].ImagePullPolicy = corev1.PullAlways

	cache, _ := twoStackSets()
	for _, obj := range []model.Object{set, made, running} {
		before := obj.DeepCopyObject()
		if cache.Put(obj); !reflect.DeepEqual(obj, before) {
			t.Errorf("the cache has changed %v to %v", before, obj)
		}
	}
	variable := func(pod *corev1.PodSpec) *corev1.EnvVar { return &pod.Containers[0].Env[0] }
	first := variable(&set.Spec.StackTemplate.Spec.PodTemplate.Spec)
	if variable(&made.Spec.PodTemplate.Spec) != first || variable(&running.Spec.Template.Spec) != first {
		t.Error("the environment is held more than once")
	}
}
