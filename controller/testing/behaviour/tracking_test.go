package behaviour_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	keyApplySet = "applyset.kubernetes.io/part-of"
	keyInstance = "app.kubernetes.io/instance"
	keyTracking = "argocd.argoproj.io/tracking-id"
)

func toolLabels() map[string]string {
	return map[string]string{keyApplySet: "shop", keyInstance: "my-argo-app"}
}

func appliedByTools(set *v1.StackSet) { set.Labels = change.Overlay(set.Labels, toolLabels()) }

func withClaims(g *v1.Group) {
	g.VolumeClaimTemplates = []v1.ClaimTemplate{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
	mustOverlay(`{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, &g.VolumeClaimTemplates[0].Spec)
}

// wantNothingToPrune plays kubectl, which prunes all with its label, and Argo CD, which spares what has an owner.
func (f *fixture) wantNothingToPrune() {
	f.t.Helper()
	for _, obj := range f.All() {
		labels, unowned := obj.GetLabels(), len(obj.GetOwnerReferences()) == 0
		marked := labels[keyApplySet] != "" || obj.GetAnnotations()[keyTracking] != "" || unowned && labels[keyInstance] != ""
		if marked && model.KindOf(obj) != model.KindStackSet {
			f.t.Errorf("%s would be pruned, with %v and %v", model.KeyOf(obj), labels, obj.GetAnnotations())
		}
	}
}

// inheritToolLabels leaves the objects as a controller did that passed all of a StackSet's labels on.
func (f *fixture) inheritToolLabels() {
	for _, obj := range f.All() {
		obj, _ = obj.DeepCopyObject().(model.Object)
		obj.SetLabels(change.Overlay(obj.GetLabels(), toolLabels()))
		if live, is := obj.(*appsv1.Deployment); is {
			live.Spec.Template.Labels = change.Overlay(live.Spec.Template.Labels, toolLabels())
		}
		f.Put(obj)
	}
	f.Restart()
}

func trackedShapes() map[string][]sim.Option {
	return map[string][]sim.Option{
		"segments":   {appliedByTools, sim.ViaBoth, sim.Autoscaled(2, 4)},
		"central":    {appliedByTools, inCentralMode},
		"a gateway":  {appliedByTools, sim.ViaGateway},
		"a CloneSet": {appliedByTools, sim.OnCloneSet},
		"groups":     {appliedByTools, sim.InGroups(2, withClaims)},
	}
}

func TestNoObjectGetsTheLabelsOfADeployTool(t *testing.T) {
	for name, options := range trackedShapes() {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, options...)
			f.wantNothingToPrune()
			wantEqual(t, "the label that others select by", f.stack("v1").Labels[keyInstance], "my-argo-app")
		})
	}
}

func TestNoObjectGetsTheAnnotationsOfADeployTool(t *testing.T) {
	f := deploy(t, spec(`ingress: {metadata: {annotations: {`+keyTracking+`: copied}}}`))
	f.wantNothingToPrune()
}

func TestInheritedLabelsOfADeployToolAreTakenOff(t *testing.T) {
	for name, options := range trackedShapes() {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, options...)
			f.inheritToolLabels()
			before := len(f.Sent)
			f.settle()
			f.wantNothingToPrune()
			for _, sent := range f.Sent[before:] {
				if sent.Verb == change.Create || sent.Verb == change.Delete {
					t.Errorf("there was a %s of %s", sent.Verb, sent.Key())
				}
			}
		})
	}
}

func TestARunningPodTemplateKeepsTheLabelsOfADeployTool(t *testing.T) {
	f := deploy(t, appliedByTools)
	f.inheritToolLabels()
	pods := func() corev1.PodTemplateSpec { return get[*appsv1.Deployment](f, "app-v1").Spec.Template }
	before := pods()
	f.settle()
	edit(f, "app-v1", func(s *v1.Stack) { s.Spec.Replicas = new(int32(3)) })
	wantEqual(t, "replicas", f.replicas("v1"), 3)
	wantEqual(t, "the pod template", pods(), before)
}

func TestALabelThatADeployToolHasSetItselfStays(t *testing.T) {
	f := deploy(t)
	edit(f, "app-v1", func(s *corev1.Service) { s.Labels = change.Overlay(s.Labels, toolLabels()) })
	wantEqual(t, "the label", get[*corev1.Service](f, "app-v1").Labels[keyApplySet], "shop")
}
