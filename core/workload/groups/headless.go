package groups

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// syncHeadlessServices keeps a headless Service for each subdomain that a pod has or is about to have, and no other.
func (w *writer) syncHeadlessServices(groups []*group) {
	s := w.stack
	services := map[string]*corev1.Service{}
	for _, obj := range s.Owned {
		if live, isService := obj.(*corev1.Service); isService && live.Spec.ClusterIP == corev1.ClusterIPNone {
			services[live.Name] = live
		}
	}
	serve := func(name string, g *group) {
		_, planned := w.subdomains[name]
		if planned || name != s.Name && name != podName(s.Name, g.index, 0) {
			return
		}
		selector := w.status.Selector
		if name != s.Name {
			selector = change.Overlay(selector, map[string]string{v1.LabelGroupIndex: itoa(g.index)})
		}
		w.subdomains[name] = w.syncHeadlessService(services[name], name, selector)
	}
	for _, g := range groups {
		if !g.empty() {
			serve(g.pods()[0].Spec.Subdomain, g)
		}
		if g.record != nil && !g.hasLeader() {
			r := w.revision(g.record.Revision)
			if r != nil {
				serve((&member{revision: r, stack: s.Name, group: g.index}).subdomain(), g)
			}
		}
	}
	w.removeUnusedServices(services, len(groups) > 0)
}

// removeUnusedServices deletes the headless Services that no pod needs.
// The shared one stays with a Stack that is scaled down, and holds its name.
func (w *writer) removeUnusedServices(headless map[string]*corev1.Service, hasGroups bool) {
	for _, obj := range w.stack.Owned {
		name := obj.GetName()
		if model.KindOf(obj) != model.KindService || headless[name] == nil {
			continue
		}
		_, used := w.subdomains[name]
		if !used && (name != w.stack.Name || hasGroups) {
			w.removeObject(obj, TopicHeadless, w.recorded)
		}
	}
}

// syncHeadlessService publishes pods that are not ready, as members must find each other before any of them is.
func (w *writer) syncHeadlessService(live *corev1.Service, name string, selector map[string]string) change.Task {
	desired := change.ForStack(w.stack, name, TopicHeadless)
	desired.Intent = w.intent(TopicHeadless, w.recorded)
	desired.Drifted = live != nil && (!live.Spec.PublishNotReadyAddresses || !maps.Equal(live.Spec.Selector, selector))
	task := change.Sync(w.b, live, desired, func(want *corev1.Service) {
		want.Spec.ClusterIP = corev1.ClusterIPNone
		want.Spec.PublishNotReadyAddresses = true
		want.Spec.Selector = selector
	})
	if live != nil {
		return change.Task{}
	}
	return task
}
