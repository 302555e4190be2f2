package model_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWhoLooksAfterWhatGoesWithAWorkload(t *testing.T) {
	const standIn = "Loan Deployment/shop"
	workload := func(labels map[string]string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
			Name: "shop", Labels: labels, Annotations: map[string]string{
				v1.AnnotationWorkload: "Deployment/shop", v1.AnnotationBorrowed: `{"controller":"blue"}`,
			},
		}}
	}
	set := func(refersTo string) *v1.StackSet {
		return &v1.StackSet{
			ObjectMeta: metav1.ObjectMeta{Name: "app", UID: "app"},
			Spec:       v1.StackSetSpec{WorkloadRef: &v1.WorkloadRef{Kind: v1.WorkloadDeployment, Name: refersTo}},
		}
	}
	optedIn := workload(map[string]string{v1.LabelReleasedBy: "app"})
	borrowed := workload(map[string]string{v1.LabelBorrowedBy: "app"})
	scaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "any"}}
	scaler.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "shop"}

	for name, test := range map[string]struct {
		objects model.Objects
		want    types.UID
	}{
		"no label":                   {model.Objects{workload(nil), set("shop")}, ""},
		"opted in":                   {model.Objects{optedIn, set("shop")}, "app"},
		"opted in to nobody":         {model.Objects{optedIn}, ""},
		"leaving":                    {model.Objects{borrowed, set("shop")}, "app"},
		"abandoned":                  {model.Objects{borrowed}, standIn},
		"a namesake has another":     {model.Objects{borrowed, set("cart")}, standIn},
		"a spec that cannot be read": {model.Objects{borrowed, &model.Unreadable{Object: set("")}}, "app"},
	} {
		t.Run(name, func(t *testing.T) {
			index := model.NewIndex(builtin.Kinds())
			for _, obj := range append(test.objects, scaler) {
				index.Put(obj)
			}
			var got types.UID
			root := index.Root(scaler)
			if root != nil {
				got = root.GetUID()
			}
			standIns := slices.Collect(index.StandIns())
			if got != test.want || (len(standIns) == 1) != (got == standIn) {
				t.Fatalf("the root is %q and there are %d stand-ins, want %q", got, len(standIns), test.want)
			}
			if got == standIn && !(&model.Options{ControllerID: "blue"}).Manages(index.Owner(model.OwnerOf(root))) {
				t.Error("the stand-in is not that of the controller which has borrowed")
			}

			index.Delete(model.KeyOf(borrowed))
			index.Delete(model.KeyOf(scaler))
			if left := index.GoWith(model.KeyOf(borrowed)); left != nil || index.Owner(model.Owner{UID: standIn}) != nil {
				t.Errorf("%d objects are left, or the stand-in is", len(left))
			}
		})
	}
}
