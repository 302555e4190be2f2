package importer

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These are Flagger's defaults.
const (
	flaggerInterval   = time.Minute
	flaggerIterations = 10
	flaggerCookieAge  = 24 * time.Hour
)

// readFlaggerRelease converts the analysis of a Canary. Flagger checks its metrics once in each interval, and moves
// on after a check that passes. So each step here is judged by all of them, or waits if there are none.
func (c *conversion) readFlaggerRelease() {
	spec, analysis := c.releaser.at("spec"), c.flaggerAnalysis()
	c.spec.Release.StepDeadline = takeDuration(spec.at("progressDeadlineSeconds"))
	spec.at("suspend").omitUnless(noPause, false)
	if take[bool](spec.at("revertOnDeletion")) {
		c.caution("Turn revertOnDeletion off before you delete %s, or Flagger changes the Service and the pods.", c.releaser)
	}
	spec.at("autoscalerRef", "primaryScalerReplicas").omit("each Stack has the bounds of the workload's own autoscaler")
	takeReference(spec.at("autoscalerRef")) // The autoscaler is found by its target.
	if take[bool](spec.at("skipAnalysis")) {
		analysis.omit("skipAnalysis turns it off")
	} else {
		c.readFlaggerSteps(analysis)
	}
	c.finishRelease(analysis)
}

func (c *conversion) readFlaggerSteps(f field) {
	interval := cmp.Or(takeDuration(f.at("interval")), &metav1.Duration{Duration: flaggerInterval})
	f.knows("maxWeight", "stepWeight", "stepWeights", "mirrorWeight")
	f.at("alerts").omit("Stackshift sends no notifications: alert on its metrics or events")
	f.at("stepWeightPromotion").omit("the promotion moves all traffic at once")
	var steps []v1.Step
	checks := int32(1)
	mirror := c.readFlaggerMirror(f)
	if c.weighted {
		f.at("match").omit("a weight holds for all requests, and not only for those that match")
		if mirror > 0 {
			steps = append(steps, v1.Step{Mirror: mirror})
		}
		for _, weight := range flaggerWeights(f) {
			steps = append(steps, v1.Step{Weight: new(v1.Weight(weight))})
		}
	} else {
		checks = max(1, cmp.Or(take[int32](f.at("iterations")), flaggerIterations))
		match := c.readFlaggerMatch(f.at("match"))
		steps = []v1.Step{{Replicas: new(intstr.FromString("100%")), Mirror: mirror, Match: match}}
	}
	refs, complete := c.readFlaggerMetrics(f, interval, checks)
	for i := range steps {
		if steps[i].Analysis = refs; refs == nil {
			steps[i].Wait = &metav1.Duration{Duration: time.Duration(checks) * interval.Duration}
		}
		if !complete {
			c.requireApproval(&steps[i], f.at("metrics"))
		}
	}
	c.spec.Release.Steps = c.withWebhooks(steps, f.at("webhooks"))
	c.readSessionAffinity(f.at("sessionAffinity"))
}

// flaggerWeights returns the weights of the steps. The last one may pass maxWeight, as it does in Flagger.
func flaggerWeights(f field) (weights []int32) {
	step := peek[int32](f.at("stepWeight"))
	if step <= 0 {
		f.at("maxWeight").omit("stepWeights gives the last weight")
		for _, item := range f.at("stepWeights").items() {
			weights = append(weights, int32(takePercent(item)))
		}
		if len(weights) == 0 {
			f.fail("has no steps: set stepWeight, stepWeights or iterations")
		}
		return weights
	}
	f.at("stepWeight").markTaken()
	f.at("stepWeights").omit("stepWeight gives the weights")
	last := min(cmp.Or(take[int32](f.at("maxWeight")), 100), 100)
	for weight := int32(0); weight < last; {
		weight = min(weight+min(step, 100), 100)
		weights = append(weights, weight)
	}
	return weights
}

func (c *conversion) readFlaggerMirror(f field) v1.Weight {
	if !take[bool](f.at("mirror")) || !c.checkMirror(f.at("mirror")) {
		return 0
	}
	return v1.Weight(cmp.Or(take[int32](f.at("mirrorWeight")), 100))
}

func (c *conversion) readFlaggerMatch(list field) (matches []v1.Match) {
	if !list.isSet() || !c.checkMatchAndMirror(list) {
		return nil
	}
	for _, item := range list.items() {
		var tests []headerTest
		for _, name := range item.at("headers").keys() {
			tests = append(tests, headerTest{name, takeStringMatch(item.at("headers").child(name))})
		}
		matches = appendMatch(matches, item, tests)
	}
	return matches
}

// withWebhooks has the release wait for approval wherever a webhook could hold it up.
func (c *conversion) withWebhooks(steps []v1.Step, list field) []v1.Step {
	if steps == nil {
		return nil
	}
	var before v1.Step
	for _, hook := range list.items() {
		hook.omit("Stackshift calls no webhooks: write a check as a metric of the type web or job")
		switch hook.at("type").text() {
		case "event", "post-rollout":
		case "confirm-rollout", "pre-rollout":
			before.Replicas = new(intstr.FromInt32(1))
			c.requireApproval(&before, hook)
		case "confirm-promotion":
			c.requireApproval(&steps[len(steps)-1], hook)
		default:
			for i := range steps {
				c.requireApproval(&steps[i], hook)
			}
		}
	}
	if before.Approve {
		return append([]v1.Step{before}, steps...)
	}
	return steps
}

func (c *conversion) readSessionAffinity(f field) {
	switch {
	case !f.isSet():
	case !c.weighted || !c.hasRouter() || c.spec.GRPCRoute != nil:
		f.omit("release.sticky needs weights, and an HTTP route of the StackSet's own")
	default:
		c.spec.Release.Sticky = &v1.Sticky{
			Cookie: take[string](f.at("cookieName")),
			MaxAge: cmp.Or(takeDuration(f.at("maxAge")), &metav1.Duration{Duration: flaggerCookieAge}),
		}
		c.caution("The cookie keeps browsers on the stable version too, so a weight holds only for new visitors.")
	}
}
