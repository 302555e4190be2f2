package skipper

import (
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const requestRate = "requests-per-second"

// RequestMetric gives the names under which Zalando's metrics adapter offers Skipper's counts.
func (r *routes) RequestMetric(stack int, metric v1.MetricType) (router.Metric, bool) {
	s := &r.in.Stacks[stack]
	object := autoscalingv2.CrossVersionObjectReference{Kind: string(metric), Name: r.active.routeName(stack)}
	switch metric {
	case v1.MetricIngress:
		object.APIVersion = networkingv1.SchemeGroupVersion.String()
		return router.Metric{Object: object, Name: requestRate + "," + s.ServiceName}, true
	case v1.MetricRouteGroup:
		object.APIVersion = v1.APIVersion
		return router.Metric{Object: object, Name: requestRate, Labels: map[string]string{"backend": s.Name}}, true
	default:
		return router.Metric{}, false
	}
}

// warnOfMetrics reports an autoscaler that counts Skipper's requests, although the StackSet has left Skipper.
func (r *routes) warnOfMetrics(b *change.Builder, stack int) {
	s := &r.in.Stacks[stack]
	if s.Spec.Autoscaler == nil || !r.role.Leaving {
		return
	}
	for i := range s.Spec.Autoscaler.Metrics {
		metric := s.Spec.Autoscaler.Metrics[i].Type
		if _, ours := r.RequestMetric(stack, metric); ours {
			b.Warn(s.Stack, v1.ReasonConfigurationIgnored, change.TopicHPA.Failure(),
				"spec.autoscaler.metrics[%d] is of type %s, which does not count the requests of an %s: use another type",
				i, metric, r.role.ReplacedBy)
		}
	}
}

// RouteIDs describes the ids that Skipper gives the routes to a Stack, which are its only mark in Skipper's
// metrics. It is empty if there are none, or if the ids do not tell one Stack from another.
func (r *routes) RouteIDs(s *model.Stack) string {
	routing := s.Routing()
	central := r.mode == modeCentral && !r.in.Standalone()
	if central && model.Routed(routing) {
		routing = &r.in.StackSet.Spec.Routing
	}
	if !hasBlock(routing) {
		return ""
	}
	if central && routing.RouteGroup != nil {
		return "" // The id has the backend's position, which moves with the weights.
	}
	// Skipper repeats a route under kubeew for east-west traffic. An Ingress that turns off the redirect
	// to HTTPS gets a second route for plain HTTP. The redirects themselves never reach a Stack, and are left out.
	namespace := "(internal_)?" + idWord(s.Namespace)
	var patterns []string
	if routing.Ingress != nil {
		patterns = append(patterns, "kube(ew)?_"+namespace+"__.*__"+idWord(s.ServiceName)+"(_disable_https_redirect)?")
	}
	if routing.RouteGroup != nil {
		patterns = append(patterns, "kube(ew)?_rg__"+namespace+"__("+r.groupNames(s)+")__[A-Za-z]+__[0-9]+_[0-9]+")
	}
	return "(" + strings.Join(patterns, "|") + ")"
}

// groupNames returns a pattern for the names of the RouteGroups that lead to a Stack. The tap leads to the
// stable Stack under the candidate's name. It counts before it exists, as an analysis keeps its pattern to its end.
func (r *routes) groupNames(s *model.Stack) string {
	names := idWord(s.Name) + "(_traffic_(segment|shadow|pin|draw|match_[0-9]+))?"
	if release := r.in.StackSet.Status.Release; release != nil && release.Stable == s.Name && release.Candidate != "" {
		names += "|" + idWord(release.Candidate+copyInfix+tapName)
	}
	return names
}

func idWord(name string) string { return strings.NewReplacer("-", "_", ".", "_").Replace(name) }
