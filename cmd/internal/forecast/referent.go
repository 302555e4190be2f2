package forecast

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The workload and the Service that spec.workloadRef names are input to a plan, and no items of it. They come
// from the files, or else from the cluster, or else are made up.

// referencedBy returns the keys of what the StackSets among some documents name in spec.workloadRef.
func (r *run) referencedBy(documents []document.Document) map[model.Key]bool {
	keys := map[model.Key]bool{}
	for _, d := range documents {
		if d.Type().Kind != string(model.KindStackSet) {
			continue
		}
		if m, err := r.identify(d); err == nil {
			ref, _, _ := unstructured.NestedStringMap(m.written.Object, "spec", "workloadRef")
			keys[keyOf(model.Kind(ref["kind"]), m.key.Namespace, ref["name"])] = imitates(model.Kind(ref["kind"]))
			keys[keyOf(model.KindService, m.key.Namespace, ref["service"])] = ref["service"] != ""
		}
	}
	return keys
}

func imitates(kind model.Kind) bool { return builtin.Workloads().Imitator(kind) != nil }

// layOverReferenced puts the referenced objects of the files into the index, as applying them would leave them.
func (r *run) layOverReferenced(ctx context.Context) error {
	for _, m := range r.referenced {
		m.dropServerFields()
		if r.Cluster == nil {
			r.create(m)
			continue
		}
		live, err := r.Cluster.resourceOf(m.key).Get(ctx, m.key.Name, metav1.GetOptions{})
		if err == nil {
			err = r.update(ctx, m, live)
		}
		refusal, refused := errors.AsType[*apierrors.StatusError](err)
		switch {
		case err == nil:
		case apierrors.IsNotFound(err):
			r.create(m)
		case refused && (live == nil && apierrors.IsForbidden(err) || lacksRights(refusal)):
			// Only the server can fill in its defaults, and without them any template would pass for a new one.
			r.report.passOver(m, "you may not apply it, so the plan goes by the cluster's")
		case refused && objectsToManifest(refusal):
			r.report.refuse(explainRefusal(m, &refusal.ErrStatus))
		default:
			return fmt.Errorf("the dry run of %s failed: %w", refOf(m.key), err)
		}
	}
	return nil
}

// create enters an object that the cluster lacks.
func (r *run) create(m *manifest) {
	applied := map[string]string{corev1.LastAppliedConfigAnnotation: string(change.Encode(m.written.Object))}
	m.written.SetAnnotations(change.Overlay(m.written.GetAnnotations(), applied))
	obj, err := decodeAs(m.key.Kind, m.written.Object)
	if err != nil {
		r.report.refuse(m.Errorf("", "%v", err))
		return
	}
	if imitates(m.key.Kind) {
		r.report.note("%s is taken to have rolled out, and the versions of its revisions are made up", refOf(m.key))
	}
	r.putRunning(obj)
}

func (r *run) putRunning(obj model.Object) {
	objects := model.Objects{r.server.Store(nil, obj)}
	if imitator := builtin.Workloads().Imitator(model.KindOf(obj)); imitator != nil {
		objects = imitator.RolledOut(objects[0])
	}
	for _, made := range objects {
		r.index.Put(kube.Shrink(made))
	}
}

// update enters what the cluster would make of an edit.
func (r *run) update(ctx context.Context, m *manifest, live *unstructured.Unstructured) error {
	patch, err := clientSidePatch(m, live)
	if err != nil {
		return err
	}
	stored, err := r.Cluster.dryRun(ctx, m, true, patch)
	if err != nil {
		return err
	}
	before, unreadBefore := decodeAs(m.key.Kind, live.Object)
	after, unreadAfter := decodeAs(m.key.Kind, stored.Object)
	if err := errors.Join(unreadBefore, unreadAfter); err != nil {
		return err
	}
	r.index.Put(kube.Shrink(noticed(before, after)))
	return nil
}

// noticed returns an object after an edit. For a referenced workload, that includes what its own controller reports.
func noticed(before, after model.Object) model.Object {
	imitator := builtin.Workloads().Imitator(model.KindOf(after))
	if imitator == nil || before == nil || after.GetLabels()[v1.LabelReleasedBy]+model.Borrower(after) == "" {
		return after
	}
	return imitator.Noticed(before, after)
}

// assumeReferent makes up what a StackSet names in spec.workloadRef, if the plan cannot see that.
func (r *run) assumeReferent(owner model.Object) {
	set, isSet := owner.(*v1.StackSet)
	if !isSet || !imitates(model.ReferenceOf(set).Kind) {
		return
	}
	key, port := model.ReferenceOf(set), standInPort(set)
	if needs := builtin.Workloads().Referable(key.Kind).Terms().Needs; r.unseen[keyOf(needs, key.Namespace, "")] {
		r.report.note("you may not list the kind %s, so %s seems to have no pods", needs, refOf(key))
	}
	if r.isAssumed(key) {
		r.putRunning(standInWorkload(set, port))
	}
	serviceKey := keyOf(model.KindService, set.Namespace, set.Spec.WorkloadRef.Service)
	if serviceKey.Name == "" || !r.isAssumed(serviceKey) {
		return
	}
	service := &corev1.Service{ObjectMeta: metaOf(serviceKey)}
	service.Spec.Ports = []corev1.ServicePort{{Name: port.Name, Port: port.ContainerPort}}
	if template := builtin.Workloads().Imitator(key.Kind).Template(r.index.Get(key)); template != nil {
		service.Spec.Selector = template.Labels
	}
	r.putRunning(service)
}

func (r *run) isAssumed(key model.Key) bool {
	assumed := r.index.Get(key) == nil && r.mayExistUnseen(key)
	if assumed {
		r.report.note("%s is taken to exist, and a made-up one stands in for it", refOf(key))
	}
	return assumed
}

// standInPort returns one that a StackSet's routes can go to.
func standInPort(set *v1.StackSet) corev1.ContainerPort {
	const http = 80
	wanted, routed := builtin.Routers().Port(&set.Spec.Routing)
	if routed && wanted.Type == intstr.Int {
		return corev1.ContainerPort{ContainerPort: wanted.IntVal}
	}
	return corev1.ContainerPort{Name: wanted.StrVal, ContainerPort: http}
}

// standInWorkload sets only the fields that all kinds of workload spell alike.
func standInWorkload(set *v1.StackSet, port corev1.ContainerPort) model.Object {
	const name = "stand-in"
	key, selects := model.ReferenceOf(set), map[string]string{name: set.Name}
	meta := metaOf(key)
	meta.Labels = map[string]string{v1.LabelReleasedBy: set.Name}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selects}}
	template.Spec.Containers = []corev1.Container{{Name: name, Image: name, Ports: []corev1.ContainerPort{port}}}
	obj, _ := decodeAs(key.Kind, map[string]any{ // What was just encoded decodes.
		"metadata": meta,
		"spec":     map[string]any{"selector": metav1.LabelSelector{MatchLabels: selects}, "template": template},
	})
	return obj
}

// withNextTemplate returns a referenced workload with a pod template that it has never had.
func withNextTemplate(live model.Object) model.Object {
	edited, _ := live.DeepCopyObject().(model.Object)
	template := builtin.Workloads().Imitator(model.KindOf(live)).Template(edited)
	template.Annotations = change.Overlay(template.Annotations, map[string]string{"stand-in": "next"})
	return noticed(live, edited)
}
