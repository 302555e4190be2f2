package simulation

import (
	"maps"
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// router is how the StackSet of a story is routed.
type router struct {
	name    string
	routing []Option
	// mirror is the share that a story may mirror.
	mirror v1.Weight
}

var (
	bySegments = router{"segments", nil, 10}
	byCentral  = router{"central", []Option{ViaBoth, Annotated(v1.AnnotationTrafficSegments, "central")}, 0}
	byGateway  = router{"gateway", []Option{ViaGateway}, 10}
	sideBySide = router{"side by side", []Option{AlsoViaGateway}, 10}
)

func (r router) create(options ...Option) Act { return create(slices.Concat(r.routing, options)...) }

// testers returns what a story may match. A Service sees no requests.
func (r router) testers() []v1.Match {
	if r.name == byPodCounts.name {
		return nil
	}
	return betaTesters()
}

// stories returns those that every router must pass.
func (r router) stories() map[string]story {
	all := r.trafficStories()
	maps.Copy(all, r.analysisStories())
	maps.Copy(all, r.groupStories())
	maps.Copy(all, r.releaseStories())
	maps.Copy(all, r.healthStories())
	return all
}
