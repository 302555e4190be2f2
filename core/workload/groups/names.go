package groups

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// serveNames keeps a headless Service for each subdomain that a pod has or is about to have, and no other.
func (p *planner) serveNames(groups []*group) {
	s := p.s
	services := map[string]*corev1.Service{}
	for _, obj := range s.Owned {
		if live, isService := obj.(*corev1.Service); isService && live.Spec.ClusterIP == corev1.ClusterIPNone {
			services[live.Name] = live
		}
	}
	serve := func(name string, g *group) {
		if _, planned := p.subdomains[name]; planned || name != s.Name && name != podName(s.Name, g.index, 0) {
			return
		}
		selector := p.status.Selector
		if name != s.Name {
			selector = change.Overlay(selector, map[string]string{v1.LabelGroupIndex: itoa(g.index)})
		}
		p.subdomains[name] = p.serveName(services[name], name, selector)
	}
	for _, g := range groups {
		if !g.empty() {
			serve(g.pods()[0].Spec.Subdomain, g)
		}
		if g.record != nil && !g.led() {
			if r := p.revision(g.record.Revision); r != nil {
				serve((&member{revision: r, stack: s.Name, group: g.index}).subdomain(), g)
			}
		}
	}
	for _, obj := range s.Owned {
		// The shared one stays with a Stack that is scaled down, and holds its name.
		_, used := p.subdomains[obj.GetName()]
		if model.KindOf(obj) == model.KindService && services[obj.GetName()] != nil && !used && (obj.GetName() != s.Name || len(groups) > 0) {
			p.removeObject(obj, TopicHeadless, p.recorded)
		}
	}
}

// serveName publishes pods that are not ready, as members must find each other before any of them is.
func (p *planner) serveName(live *corev1.Service, name string, selector map[string]string) change.Task {
	desired := change.ForStack(p.s, name, TopicHeadless)
	desired.Intent = p.intent(TopicHeadless, p.recorded)
	desired.Drifted = live != nil && (!live.Spec.PublishNotReadyAddresses || !maps.Equal(live.Spec.Selector, selector))
	step := change.Sync(p.Builder, live, desired, func(want *corev1.Service) {
		want.Spec.ClusterIP, want.Spec.PublishNotReadyAddresses, want.Spec.Selector = corev1.ClusterIPNone, true, selector
	})
	if live != nil {
		return change.Task{}
	}
	return step
}
