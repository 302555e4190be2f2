package router

import (
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
)

// RouteIDs returns a regular expression for the ids that Skipper gives the routes to a Stack, which are its only
// mark in Skipper's metrics. It is empty if there are none, or if the ids do not tell one Stack from another.
func (t *Table) RouteIDs(s *model.Stack) string {
	routing := &s.Spec.Routing
	if t.leavesSkipper() {
		return ""
	}
	central := modeOf(t.c) == modeCentral && !t.c.Standalone()
	if central && Routed(routing) {
		routing = &t.c.StackSet.Spec.Routing
	}
	word := strings.NewReplacer("-", "_", ".", "_").Replace
	namespace := "(internal_)?" + word(s.Namespace)
	var patterns []string
	if routing.Ingress != nil {
		patterns = append(patterns, "kube_"+namespace+"__.*__"+word(workload.ServiceName(s)))
	}
	if routing.RouteGroup != nil {
		if central {
			return "" // The id has the backend's position, which moves with the weights.
		}
		patterns = append(patterns, "kube_rg__"+namespace+"__"+word(s.Name)+"(_traffic_(segment|shadow|match_[0-9]+))?__.*")
	}
	if patterns == nil {
		return ""
	}
	return "(" + strings.Join(patterns, "|") + ")"
}
