package importer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// kruiseStyle returns the canary or blueGreen of Kruise's Rollout.
func (c *conversion) kruiseStyle() field {
	strategy := c.releaser.at("spec", "strategy")
	if strategy.at("blueGreen").isSet() {
		return strategy.at("blueGreen")
	}
	return strategy.at("canary")
}

func (c *conversion) readKruiseIntent() {
	takeReference(workloadRef(c.releaser))
	style := c.kruiseStyle()
	for i, routing := range style.at("trafficRoutings").items() {
		if i > 0 {
			routing.omit("a StackSet takes over one Service")
			continue
		}
		c.stableService = take[string](routing.at("service"))
		c.candidateService = c.stableService + canarySuffix
		c.router = kruiseRouter(routing)
		routing.at("gracePeriodSeconds").omit("pods outlive their traffic by stackLifecycle.drainSeconds")
		for _, name := range []string{"ingress", "gateway", "customNetworkRefs"} {
			routing.at(name).omit("the controller moves traffic through the StackSet's own routes or Service")
		}
	}
	for _, step := range style.at("steps").items() {
		matches := len(step.at("matches").items()) > 0
		c.selective = c.selective || matches
		c.weighted = c.weighted || !matches
	}
}

func kruiseRouter(routing field) string {
	isIstios := func(ref field) bool { return ref.child("kind").text() == virtualServices.Name }
	switch {
	case slices.ContainsFunc(routing.at("customNetworkRefs").items(), isIstios):
		return routerIstio
	case routing.at("ingress").isSet():
		// The class "alb" of Kruise is that of Alibaba Cloud, so the prefix keeps it apart from routerALB.
		return "the ingress controller " + cmp.Or(routing.at("ingress", "classType").text(), "nginx")
	}
	return "Kruise"
}

func (c *conversion) readKruiseRelease() {
	spec, style := c.releaser.at("spec"), c.kruiseStyle()
	if !style.isSet() {
		spec.at("strategy").fail("needs either canary or blueGreen: set exactly one")
	}
	spec.at("disabled").omitUnless("a StackSet with release always follows its steps", false)
	spec.at("strategy", "paused").omitUnless(noPause, false)
	style.knows("trafficRoutingRef")
	style.at("failureThreshold").omit("a step needs all its pods ready, unless minReadyPercent is set")
	style.at("patchPodTemplateMetadata").omit(labelsForLife, c.versionLabel())
	style.at("disableGenerateCanaryService").omitUnless("the candidate has a Service of its own", false)
	surges := c.kruiseSurges()
	steps := style.at("steps").items()
	for i, f := range steps {
		// Kruise does not pause at a last batch that holds all pods.
		final := i == len(steps)-1 && f.at("replicas").equalsAny("100%") && !spec.at("strategy", "blueGreen").isSet()
		c.spec.Release.Steps = append(c.spec.Release.Steps, c.readKruiseStep(f, surges, final))
	}
	if c.InPlace {
		c.caution("The new pods start beside the old ones, so a release updates no pod in place.")
	} else {
		c.caution("Each version is a workload of its own, so a release updates no pod in place.")
	}
	c.finishRelease(spec.at("strategy"))
}

// kruiseSurges reports whether the new pods came on top of the old ones, and not in their place.
func (c *conversion) kruiseSurges() bool {
	extra := c.kruiseStyle().at("enableExtraWorkloadForCanary")
	extra.omitUnless("the old version keeps its size behind a router, and shrinks without one", false)
	style := c.releaser.at("metadata", "annotations").child("rollouts.kruise.io/rolling-style").text()
	// In the older version of the API, a Deployment gets a second one unless the annotation says otherwise.
	byDefault := c.releaser.at("spec", "objectRef").isSet() && c.workload.kind == deployments &&
		!strings.EqualFold(style, "partition")
	return peek[bool](extra) || byDefault || c.releaser.at("spec", "strategy", "blueGreen").isSet()
}

func (c *conversion) readKruiseStep(f field, surges, final bool) v1.Step {
	step := v1.Step{Replicas: take[*intstr.IntOrString](f.at("replicas"))}
	traffic := f.at("traffic")
	if f.at("weight").isSet() {
		traffic = f.at("weight")
	}
	complete := true
	switch matches := f.at("matches"); {
	case len(matches.items()) > 0:
		traffic.omit("Kruise ignores it beside matches")
		step.Weight = new(v1.Weight(0))
		step.Match, complete = c.readKruiseMatches(matches)
	case traffic.isSet() && (c.router != "" || step.Replicas == nil):
		step.Weight = new(takePercent(traffic))
	default:
		traffic.omit("it has no effect without trafficRoutings")
		c.weighByPods(f, &step, surges)
	}
	duration := f.at("pause", "duration")
	if final {
		duration.omit("Kruise does not pause at a last step of all pods")
	} else {
		step.Wait, step.Approve = takeDuration(duration), !duration.isSet()
	}
	if !complete || f.hasUnhandled() {
		c.requireApproval(&step, f)
	}
	return step
}

// weighByPods gives a step that only has a size the weight that its pods had behind one Service.
func (c *conversion) weighByPods(f field, step *v1.Step, surges bool) {
	if step.Replicas == nil {
		f.fail("has neither replicas nor traffic: set one")
		return
	}
	if c.spec.Service == nil || c.InPlace && !c.hasRouter() {
		return // The step of a worker may be a size, as may one whose pods the team's own Service selects.
	}
	percent, err := intstr.GetScaledValueFromIntOrPercent(step.Replicas, 100, true)
	if err != nil {
		f.at("replicas").fail("is no size: write a count, or a percentage such as 20%%")
	}
	if step.Replicas.Type == intstr.Int {
		percent = int(math.Ceil(float64(percent) * 100 / float64(c.size())))
	}
	if surges {
		percent = 100 * percent / max(1, 100+percent)
	}
	step.Weight = new(v1.Weight(min(percent, 100)))
	if percent < 100 && (step.Replicas.Type == intstr.Int || surges || c.hasRouter()) {
		c.caution("%s gives only a size. Its weight of %v is the share of its pods when the workload has %d.",
			f.path, *step.Weight, c.size())
	}
	step.Replicas = nil
}

// takePercent takes a whole number of percents, with or without the sign.
func takePercent(f field) v1.Weight {
	value := take[intstr.IntOrString](f)
	percent, err := intstr.GetScaledValueFromIntOrPercent(&value, 100, true)
	if err != nil || percent < 0 || percent > 100 {
		f.fail("is no share: write 0%% to 100%%")
		return 0
	}
	return v1.Weight(percent)
}

// readKruiseMatches returns the matches that test only headers, and reports whether those are all.
func (c *conversion) readKruiseMatches(list field) (matches []v1.Match, complete bool) {
	if !c.checkMatchAndMirror(list) {
		return nil, false
	}
	for _, item := range list.items() {
		var tests []headerTest
		for _, header := range item.at("headers").items() {
			test := v1.StringMatch{Exact: take[string](header.at("value"))}
			if oneOf(header.at("type"), gwv1.HeaderMatchExact, gwv1.HeaderMatchRegularExpression) ==
				gwv1.HeaderMatchRegularExpression {
				test = v1.StringMatch{Regex: test.Exact}
			}
			tests = append(tests, headerTest{take[string](header.at("name")), test})
		}
		matches = appendMatch(matches, item, tests)
	}
	return matches, len(matches) == len(list.items())
}
