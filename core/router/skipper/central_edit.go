package skipper

import (
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// centralWrite is the two ways of writing a live central object.
type centralWrite struct {
	// moves means that the weights are to change.
	moves bool
	// edited reports whether the StackSet's block says other than the object does.
	edited func() bool
	// reweigh plans the weights alone, and render all of the object.
	reweigh, render func() change.Task
}

// apart keeps an edit out of a write that moves traffic, and out of the task that others wait for, since the API
// server may refuse it. An inherited object is rendered whole, as only a write can tell its edits from its extras.
func (p *centralPlan) apart(live model.Object, w centralWrite) change.Task {
	separable := change.Managed(live) || editsAllStacks(p.in.StackSet)
	if separable && w.moves && w.edited() {
		return w.reweigh()
	}
	task := w.render()
	if separable && !w.moves && len(task.Writes) > 0 && w.edited() {
		p.edits = p.edits.And(task)
		return change.Task{}
	}
	return task
}

func (o *ingressObject) edited() bool {
	return firstPath(o.live) != nil && (!slices.Equal(liveHosts(o.live), o.rules.hosts) ||
		!livePaths(o.live).same(o.rules.paths) || !o.front.match(o.live) || metadataEdited(o.live, &o.desired))
}

func (o *groupObject) edited(block *v1.RouteGroup) bool {
	live := &o.live.Spec
	lacked := func(want rgv1.RouteGroupBackend) bool {
		return !slices.ContainsFunc(live.Backends, func(have rgv1.RouteGroupBackend) bool { return sameBackend(have, want) })
	}
	rebalanced := func(have rgv1.RouteGroupBackend) bool {
		return slices.ContainsFunc(o.spec.Backends, func(want rgv1.RouteGroupBackend) bool {
			return want.Name == have.Name && want.Algorithm != have.Algorithm
		})
	}
	return !slices.Equal(live.Hosts, block.Hosts) || !slices.EqualFunc(live.Routes, block.Routes, sameRoute) ||
		slices.ContainsFunc(block.AdditionalBackends, lacked) || slices.ContainsFunc(live.Backends, rebalanced) ||
		metadataEdited(o.live, &o.desired)
}

func metadataEdited(live model.Object, desired *change.Desired) bool {
	dropped := func(key string) bool {
		_, kept := desired.Annotations[key]
		computed := func(known change.Annotation) bool { return known.Key == key }
		return !kept && key != desired.Stamp.Key && key != v1.AnnotationManagedFields &&
			!slices.ContainsFunc(desired.Computed, computed)
	}
	untracked := *desired
	untracked.Annotations = change.Untracked(desired.Annotations)
	_, recorded := change.RecordedKeys(live)
	return !holdsMetadata(live, &untracked) || slices.ContainsFunc(recorded, dropped)
}
