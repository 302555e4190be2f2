package sharedservice

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// routes implements router.Routes.
type routes struct {
	router.NoRoutes
	in *router.Input
	// spec is nil once the StackSet has dropped it.
	spec *v1.SharedService
	// services all get the same selector and weights. lead is the first of them, or nil.
	services []*corev1.Service
	lead     *corev1.Service
	// splits means that the spec asks for a split, and carries that the weights are stored in the Service.
	splits, carries bool
	// weights is those that are stored or, without any, those that were assumed.
	weights traffic.Weights
	state   router.State
}

func read(in *router.Input, services []*corev1.Service, assumed traffic.Weights) *routes {
	r := &routes{in: in, spec: in.StackSet.Spec.Service, services: services, weights: assumed}
	var stored map[string]v1.Weight
	if services != nil {
		r.lead = services[0]
		stored = storedWeights(r.lead)
	}
	if r.spec == nil {
		r.carries = stored != nil // Its successor may have to learn them.
	} else {
		r.splits = r.spec.Split == v1.SplitReplicas
		r.carries = r.splits || !model.Routed(&in.StackSet.Spec.Routing)
	}
	r.state = router.State{
		Exists: services != nil, OwnWeights: r.carries && stored != nil, Follows: !r.carries, ChangesOver: true,
		Converting: r.own() != nil && len(services) > 1,
	}
	if r.state.OwnWeights {
		r.weights = make(traffic.Weights, len(in.Stacks))
		for i := range in.Stacks {
			if s := &in.Stacks[i]; !s.Leaving() {
				r.weights[i] = traffic.FromPercent(stored[s.Name])
			}
		}
	}
	r.weights = router.FillUp(in.Container, r.weights)
	r.state.Shares = r.shares()
	if r.state.OwnWeights {
		r.state.Pods, r.state.Unconfirmed = r.podsBehind(), r.unconfirmed()
	}
	return r
}

// storedWeights returns the percentages in a Service's annotation, by Stack. It returns nil if it has none.
func storedWeights(service *corev1.Service) map[string]v1.Weight {
	var stored map[string]v1.Weight
	if json.Unmarshal([]byte(service.Annotations[v1.AnnotationWeights]), &stored) != nil {
		return nil
	}
	maps.DeleteFunc(stored, func(_ string, percent v1.Weight) bool { return percent <= 0 || percent > 100 })
	if len(stored) == 0 {
		return nil
	}
	return stored
}

func (r *routes) weightsAnnotation(weights traffic.Weights) change.Annotation {
	if !r.carries {
		return change.Annotation{Key: v1.AnnotationWeights, Absent: true}
	}
	stored := map[string]v1.Weight{}
	for i, weight := range weights {
		if weight > 0 {
			stored[r.in.Stacks[i].Name] = weight.AsPercent()
		}
	}
	return change.Annotation{Key: v1.AnnotationWeights, Value: string(change.Encode(stored))}
}

// own returns the Service that has the name which the spec asks for, or nil.
func (r *routes) own() *corev1.Service {
	if r.lead == nil || r.lead.Name != nameOf(r.in.StackSet) {
		return nil
	}
	return r.lead
}

// selected returns the one Stack whose pods a Service selects, or model.NoStack. The Service may be nil.
func (r *routes) selected(service *corev1.Service) int {
	for i := range r.in.Stacks {
		selector := r.in.Backends[i].Selector
		if service != nil && len(selector) > 0 && maps.Equal(service.Spec.Selector, selector) && !r.in.Stacks[i].Leaving() {
			return i
		}
	}
	return model.NoStack
}

func (r *routes) shares() []router.Share {
	shares := make([]router.Share, len(r.weights))
	if r.carries {
		for i, weight := range r.weights {
			shares[i] = router.Share{Weight: weight, Ungated: weight, Serving: weight > 0}
		}
	}
	var changedAt time.Time
	for _, service := range r.services {
		changedAt = model.Later(changedAt, lastMoved(service))
		if selected := r.selected(service); selected != model.NoStack {
			shares[selected].Serving = true
		}
	}
	labelSelected := slices.ContainsFunc(r.services, selectsLabel)
	for i := range shares {
		shares[i].ChangedAt = changedAt
		shares[i].Serving = shares[i].Serving || labelSelected && r.mayHaveLabelledPod(i)
	}
	return shares
}

// lastMoved is no earlier than the last change of a Service's selector or weights.
func lastMoved(service *corev1.Service) time.Time { return stampedAt(service, v1.AnnotationUpdated) }

// stampedAt returns the end of the second in an annotation. Without one, that time is long past.
func stampedAt(obj model.Object, key string) time.Time {
	stamp, err := time.Parse(time.RFC3339, obj.GetAnnotations()[key])
	if err != nil {
		return time.Time{}
	}
	return model.EndOfSecond(stamp)
}

func (r *routes) State() router.State { return r.state }

// Reach leaves the question to the routers that carry the weights, if it only follows them.
// So it does while there is no Service to store them in, or the others could not move theirs, even for an abort.
func (r *routes) Reach(int) router.Reach {
	if r.carries && (r.lead != nil || r.alone()) {
		return router.Reaches
	}
	return router.NoRoute
}

// alone reports whether the weights have no effect but through the Service.
func (r *routes) alone() bool {
	return !model.Routed(&r.in.StackSet.Spec.Routing) && !model.RunsWorkers(r.in.StackSet)
}

func (r *routes) CompleteSince() (time.Time, bool) {
	own := r.own()
	if own == nil || r.state.Unconfirmed != "" {
		return time.Time{}, false
	}
	return model.Later(own.CreationTimestamp.Time, lastMoved(own)), true
}

// CheckMatchAndMirror leaves the question to any router that stands beside this one, as a Service sees no requests.
func (r *routes) CheckMatchAndMirror(asked router.MatchAndMirror) error {
	if r.splits && asked.Sticky.On() {
		return errors.New("sticky cannot pin the callers of spec.service: remove spec.release.sticky or spec.service.split")
	}
	if model.Routed(&r.in.StackSet.Spec.Routing) {
		return nil
	}
	return router.ErrNoRoute
}

// CheckRelease implements router.ReleaseChecker.
func (r *routes) CheckRelease(plan *v1.Release) error {
	shrinks := plan.MaxSurge != nil || plan.Split == v1.SplitReplicas
	if r.spec == nil || r.splits || !shrinks {
		return nil
	}
	if plan.MaxUnavailable != nil {
		return errors.New("spec.release.maxUnavailable moves the traffic in rounds, and spec.service moves all its " +
			"callers at once: set spec.service.split to Replicas, or remove spec.release.maxUnavailable")
	}
	for i := range plan.Steps {
		if step := &plan.Steps[i]; ptr.Deref(step.Weight, 0) > 0 || plan.Split == v1.SplitReplicas {
			return fmt.Errorf("spec.release.steps[%d] would shrink the stable Stack, which has all callers of spec.service "+
				"until the promotion: set spec.service.split to Replicas, or remove spec.release.maxSurge and split", i)
		}
	}
	return nil
}
