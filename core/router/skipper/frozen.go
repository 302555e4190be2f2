package skipper

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Frozen has only the port to name while there are central objects, which follow the rest of the StackSet's blocks.
func (r *routes) Frozen(stack int) []string {
	asked, own := &r.in.StackSet.Spec.Routing, r.in.Stacks[stack].OwnRouting()
	var fields fieldList
	if port, has := portOf(asked); has && !r.in.LeadsTo(stack, port) {
		fields.add(asked.Ingress != nil, "spec.ingress.backendPort")
		fields.add(asked.RouteGroup != nil, "spec.routegroup.backendPort")
	}
	if r.mode == modeSegments && r.outgoing == nil {
		fields.compareIngresses(r.in.Container, asked.Ingress, own.Ingress)
		fields.compareGroups(r.in.Container, asked.RouteGroup, own.RouteGroup)
	}
	return fields
}

// fieldList holds the paths of the fields in which a StackSet's blocks differ from a Stack's.
type fieldList []string

func (l *fieldList) add(differs bool, field string) {
	if differs {
		*l = append(*l, field)
	}
}

func (l *fieldList) compareIngresses(c *model.Container, asked, own *v1.Ingress) {
	if asked == nil || own == nil {
		l.add(asked != own, "spec.ingress")
		return
	}
	if editsAllStacks(c.StackSet) {
		return // What differs then is an invalid edit, which stalls the StackSet.
	}
	l.add(!sameHosts(asked.Hosts, own.Hosts), "spec.ingress.hosts")
	otherPaths := !pathsOf(asked).same(pathsOf(own))
	l.add(otherPaths && len(asked.Paths) == 0, "spec.ingress.path")
	l.add(otherPaths && len(asked.Paths) > 0, "spec.ingress.paths")
	l.add(asked.ClassName != own.ClassName, "spec.ingress.className")
	l.add(!sameTLS(asked.TLS, own.TLS), "spec.ingress.tls")
	l.add(!sameFrozenAnnotations(c, asked.Metadata, own.Metadata), "spec.ingress.metadata.annotations")
}

func (l *fieldList) compareGroups(c *model.Container, asked, own *v1.RouteGroup) {
	if asked == nil || own == nil {
		l.add(asked != own, "spec.routegroup")
		return
	}
	if editsAllStacks(c.StackSet) {
		return
	}
	l.add(!sameHosts(asked.Hosts, own.Hosts), "spec.routegroup.hosts")
	l.add(!slices.EqualFunc(asked.Routes, own.Routes, sameRoute), "spec.routegroup.routes")
	l.add(asked.LBAlgorithm != own.LBAlgorithm, "spec.routegroup.lbAlgorithm")
	l.add(!slices.EqualFunc(asked.AdditionalBackends, own.AdditionalBackends, sameBackend),
		"spec.routegroup.additionalBackends")
	l.add(!sameFrozenAnnotations(c, asked.Metadata, own.Metadata), "spec.routegroup.metadata.annotations")
}

func sameHosts(a, b []string) bool { return slices.Equal(a, b) || slices.Equal(sorted(a), sorted(b)) }

// sameFrozenAnnotations passes over the annotations that follow the
// StackSet, and over the time stamp that Zalando's controller leaks into a block.
func sameFrozenAnnotations(c *model.Container, a, b v1.Metadata) bool {
	within := func(part, whole map[string]string) bool {
		for key, want := range part {
			value, present := whole[key]
			if (!present || value != want) && key != v1.AnnotationUpdated && !slices.Contains(syncedKeys(c), key) {
				return false
			}
		}
		return true
	}
	return maps.Equal(a.Annotations, b.Annotations) ||
		within(a.Annotations, b.Annotations) && within(b.Annotations, a.Annotations)
}

// warnOfUnserved reports the hosts and paths that the StackSet asks for and that only its idle current Stack has.
// If that Stack lacks them too, Frozen tells.
func (p *segmentPlan) warnOfUnserved(weights traffic.Weights, serving *model.Stack) {
	current, exists := p.in.StackIndex(p.in.CurrentStack)
	if !exists || weights[current] > 0 || p.replaced {
		return
	}
	asked, idle := &p.in.StackSet.Spec.Routing, p.in.Stacks[current].Routing()
	var lacks []string
	if host := hostNotIn(asked, serving.Routing()); host != "" && hostNotIn(asked, idle) == "" {
		lacks = append(lacks, "the host "+strconv.Quote(host))
	}
	if !samePaths(asked, serving.Routing()) && samePaths(asked, idle) {
		lacks = append(lacks, "the StackSet's paths")
	}
	if lacks != nil {
		p.b.Warn(p.in.StackSet, v1.ReasonRoutesDiffer, EventFailedManageSegments,
			"%s has the traffic but lacks %s, so such requests have no route: switch to %s, or set spec.routeEdits",
			serving.Name, strings.Join(lacks, " and "), p.in.CurrentStack)
	}
}
