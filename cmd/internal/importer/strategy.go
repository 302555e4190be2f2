package importer

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/analysis"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	maxSteps      = 50
	labelsForLife = "pods keep their labels for life: tell them apart by %s"
	newPodsFirst  = "the new pods of a step start before old ones stop, and only release.maxSurge limits them"
	oldPodsLast   = "no old pod stops before the new ones are ready"
	// argoMaxUnavailable is Argo's default.
	argoMaxUnavailable = "25%"
	// leastWatch is the length of a watch whose metrics measure only once.
	leastWatch = 30 * time.Second
)

func (c *conversion) readArgoIntent() {
	strategy := c.workload.at("spec", "strategy")
	canary, blueGreen := strategy.at("canary"), strategy.at("blueGreen")
	routing := canary.at("trafficRouting")
	root := routing.child("alb").child("rootService").text()
	c.stableService = cmp.Or(canary.at("stableService").text(), blueGreen.at("activeService").text(), root)
	c.candidateService = cmp.Or(canary.at("canaryService").text(), blueGreen.at("previewService").text())
	c.aliases = []string{root, canary.at("pingPong", "pingService").text(), canary.at("pingPong", "pongService").text()}
	c.routerPort = peek[int32](routing.child("alb").child("servicePort"))
	for _, name := range routing.keys() {
		if name != "managedRoutes" && name != "maxTrafficWeight" && c.router != routerIstio && c.router != routerALB {
			c.router = name
		}
	}
	for _, step := range canary.at("steps").items() {
		hasWeight := func(arm field) bool { return arm.at("weight").isSet() }
		c.weighted = c.weighted || step.at("setWeight").isSet() ||
			slices.ContainsFunc(step.at("experiment", "templates").items(), hasWeight)
		c.selective = c.selective || step.at("setHeaderRoute").isSet() || step.at("setMirrorRoute").isSet()
	}
}

func (c *conversion) readStrategy() {
	spec := c.workload.at("spec")
	c.spec.Release.StepDeadline = takeDuration(spec.at("progressDeadlineSeconds"))
	if !take[bool](spec.at("progressDeadlineAbort")) {
		c.caution("Argo only marked the Rollout as degraded after progressDeadlineSeconds. Here stepDeadline aborts.")
	}
	spec.at("rollbackWindow").omit("a return to any Stack that was stable skips the steps")
	strategy := spec.at("strategy")
	canary, blueGreen := strategy.at("canary"), strategy.at("blueGreen")
	switch {
	case canary.isSet() == blueGreen.isSet():
		strategy.fail("needs either canary or blueGreen: set exactly one")
	case canary.isSet():
		c.readCanary(canary)
	default:
		c.readBlueGreen(blueGreen)
	}
	c.finishRelease(strategy)
}

// requireApproval makes a step wait for a person, in place of a check that was not carried over in full.
func (c *conversion) requireApproval(step *v1.Step, check field) {
	step.Approve = true
	c.caution("%s was not carried over in full, so the release waits for approval in its place.", check.path)
}

// readShared reads the fields that canary and blueGreen have in common.
// stable and candidate are the names of the strategy's fields for its two Services.
func (c *conversion) readShared(strategy field, stable, candidate string) {
	c.spec.Release.KeepPrevious = takeDuration(strategy.at("scaleDownDelaySeconds"))
	for _, name := range []string{stable, candidate} {
		service := c.find(services, take[string](strategy.at(name)))
		if (service == nil || !service.used) && strategy.at(name).text() != c.serviceName {
			strategy.at(name).omit("no such Service was found that selects the pods")
		}
	}
	for _, name := range []string{"canaryMetadata", "stableMetadata", "activeMetadata", "previewMetadata"} {
		strategy.at(name).omit(labelsForLife, c.versionLabel())
	}
	for _, name := range []string{"antiAffinity", "abortScaleDownDelaySeconds", "scaleDownDelayRevisionLimit"} {
		strategy.at(name).omit(noCounterpart)
	}
}

func (c *conversion) readCanary(canary field) {
	c.readShared(canary, "stableService", "canaryService")
	c.readSurge(canary)
	canary.at("dynamicStableScale").omitUnless(newPodsFirst, false)
	routing := canary.at("trafficRouting")
	routing.at("managedRoutes").markTaken()
	routing.child("alb").child("stickinessConfig").omit("an AWS load balancer cannot set the cookie of release.sticky")
	for _, name := range routing.keys() {
		if name != "managedRoutes" {
			routing.child(name).omit("the controller moves traffic through the StackSet's own routes or Service")
		}
	}

	s := &stepBuilder{conversion: c, maxWeight: 100, matches: map[string]v1.Match{}, mirrors: map[string]v1.Weight{}}
	maxWeight := peek[int32](routing.child("maxTrafficWeight"))
	if maxWeight > 0 {
		s.maxWeight = maxWeight
	}
	for _, step := range canary.at("steps").items() {
		s.read(step)
	}
	background := canary.at("analysis")
	if background.isSet() {
		background.at("startingStep").omitUnless("background analysis runs from the first step", 0)
		refs, complete := c.readAnalysis(background, analysis.Lifetime{Background: true}, maxBackgroundRefs)
		if len(s.steps) == 0 {
			s.enter(phaseRoute)
			complete = false
		}
		c.spec.Release.Analysis = refs
		if slices.ContainsFunc(c.metricsOf(refs), func(m v1.AnalysisMetric) bool { return m.Count > 0 }) {
			c.caution("A background metric with a count holds the promotion until that is reached.")
		}
		if !complete {
			for i := range s.steps {
				c.requireApproval(&s.steps[i], background)
			}
		}
	}
	c.spec.Release.Steps = s.steps
}

// readSurge carries over a surge of 0, as the cluster may have no room for another pod. Argo keeps to it only
// without a router, and we cannot beside a Service that moves all its callers at once.
func (c *conversion) readSurge(canary field) {
	surge, unavailable := canary.at("maxSurge"), canary.at("maxUnavailable")
	movesInRounds := c.spec.Service == nil || c.weighted && !c.hasRouter()
	if c.router != "" || !movesInRounds || !surge.equalsAny(0, "0%") {
		surge.omit(newPodsFirst)
		unavailable.omitUnless(oldPodsLast, 0)
		return
	}
	plan := c.spec.Release
	plan.MaxSurge = take[*intstr.IntOrString](surge)
	plan.MaxUnavailable = cmp.Or(take[*intstr.IntOrString](unavailable), new(intstr.FromString(argoMaxUnavailable)))
	c.caution("With maxSurge at 0, a release needs two replicas or more, and an abort goes back in rounds.")
}

func (c *conversion) readBlueGreen(blueGreen field) {
	c.readShared(blueGreen, "activeService", "previewService")
	blueGreen.at("maxUnavailable").omitUnless(oldPodsLast, 0)
	all := intstr.FromString("100%")
	preview := v1.Step{Replicas: &all}
	count := take[int32](blueGreen.at("previewReplicaCount"))
	if count > 0 {
		preview.Replicas = new(intstr.FromInt32(count))
	}
	automatic := take[*bool](blueGreen.at("autoPromotionEnabled"))
	if automatic != nil && !*automatic {
		preview.Approve = true
		blueGreen.at("autoPromotionSeconds").omit("it has no effect without autoPromotionEnabled")
	} else {
		preview.Wait = takeDuration(blueGreen.at("autoPromotionSeconds"))
	}
	c.addAnalysis(&preview, blueGreen.at("prePromotionAnalysis"))
	if after := blueGreen.at("postPromotionAnalysis"); after.isSet() && !c.readWatch(after) {
		c.requireApproval(&preview, after)
	}
	c.spec.Release.Steps = []v1.Step{preview}
}

// readWatch makes an analysis the watch, for as long as its metrics take. It reports whether that checks as much.
func (c *conversion) readWatch(f field) (complete bool) {
	refs, complete := c.readAnalysis(f, analysis.Lifetime{}, maxBackgroundRefs)
	if refs == nil {
		return false
	}
	duration := leastWatch
	for _, metric := range c.metricsOf(refs) {
		// A watch ends on time, and does not wait for a row of successes.
		complete = complete && metric.ConsecutiveSuccessLimit == 0
		measurements := max(metric.Count, metric.ConsecutiveSuccessLimit)
		duration = max(duration, ptr.Deref(metric.InitialDelay, metav1.Duration{}).Duration+
			time.Duration(measurements)*ptr.Deref(metric.Interval, metav1.Duration{}).Duration)
	}
	c.spec.Release.Watch = &v1.Watch{Duration: metav1.Duration{Duration: duration}, Analysis: refs}
	c.caution("postPromotionAnalysis is a watch of %s, which also rolls back if the new pods lose their health.", duration)
	return complete
}

// addAnalysis gives a step the analysis in a field, if it is set. If a part of it is lost, the step needs approval too.
func (c *conversion) addAnalysis(step *v1.Step, f field) {
	if !f.isSet() {
		return
	}
	refs, complete := c.readAnalysis(f, analysis.Lifetime{}, maxStepRefs)
	step.Analysis = refs
	if !complete {
		c.requireApproval(step, f)
	}
}

// takeDuration takes a number of seconds, or a text such as 90s. It returns nil for none and for 0.
func takeDuration(f field) *metav1.Duration {
	value := take[intstr.IntOrString](f)
	text := cmp.Or(value.String(), "0")
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 || duration%time.Millisecond != 0 {
		f.fail("is no duration: write seconds, or a text such as 90s, 10m or 1h")
	}
	if duration <= 0 {
		return nil
	}
	return &metav1.Duration{Duration: duration}
}
