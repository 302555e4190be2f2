package dedupe_test

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/randfill"

	"github.com/stackshift-io/stackshift/controller/snapshot/dedupe"
)

// few fills values from so few choices that parts of them are often equal.
func few(seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0.6).NumElements(0, 2).MaxDepth(7).Funcs(
		func(text *string, c randfill.Continue) { *text = []string{"", "a", "b"}[c.Intn(3)] },
		func(number *int32, c randfill.Continue) { *number = c.Int31n(2) },
		func(amount *resource.Quantity, c randfill.Continue) {
			*amount = resource.MustParse([]string{"1Ki", "1024"}[c.Intn(2)])
		},
	)
}

func TestSharingChangesNoContent(t *testing.T) {
	for seed := range int64(300) {
		var pods, before [4]*corev1.Pod
		for i := range pods {
			pods[i] = &corev1.Pod{}
			// Two of them start out alike.
			few(4*seed + int64(max(i, 1))).Fill(pods[i])
		}
		few(-seed).Fill(&pods[0].Spec.Containers)
		for i := range pods {
			before[i] = pods[i].DeepCopy()
		}
		dedupe.Share(pods[0], pods[3], nil, pods[1], pods[2])
		if !reflect.DeepEqual(pods, before) {
			t.Fatalf("with the seed %d, sharing has changed a pod", seed)
		}
	}
}

func TestEachPartComesFromTheRelativeThatHasIt(t *testing.T) {
	container := func(image string, args ...string) corev1.Container {
		return corev1.Container{Image: image, Args: args, Stdin: true, ReadinessProbe: &corev1.Probe{PeriodSeconds: 3}}
	}
	fresh := &corev1.PodSpec{
		Containers: []corev1.Container{container("new", "a")}, NodeSelector: map[string]string{"a": "b"},
	}
	first := &corev1.PodSpec{Containers: []corev1.Container{container("old", "a"), container("further")}}
	second := &corev1.PodSpec{NodeSelector: map[string]string{"a": "b"}}

	dedupe.Share(fresh, first, second)

	own, other := &fresh.Containers[0], &first.Containers[0]
	if own == other || &own.Args[0] != &other.Args[0] || own.ReadinessProbe != other.ReadinessProbe {
		t.Error("the container is shared whole, or its equal parts are not")
	}
	if second.NodeSelector["mark"] = "x"; len(fresh.NodeSelector) != 2 {
		t.Error("the map is held twice")
	}
}
