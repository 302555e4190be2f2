package importer

import (
	"cmp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const maxSteps = 50

func (c *conversion) readStrategy() {
	spec := c.workload.at("spec")
	c.spec.Release = &v1.Release{StepDeadline: takeDuration(spec.at("progressDeadlineSeconds"))}
	spec.at("progressDeadlineAbort").leaveUnless("a release that misses its deadline always aborts", true)
	spec.at("rollbackWindow").leave("a return to any Stack that was stable skips the steps")
	strategy := spec.at("strategy")
	switch canary, blueGreen := strategy.at("canary"), strategy.at("blueGreen"); {
	case canary.set() == blueGreen.set():
		strategy.fail("needs either canary or blueGreen: set exactly one")
	case canary.set():
		c.readCanary(canary)
	default:
		c.readBlueGreen(blueGreen)
	}
	if len(c.spec.Release.Steps) > maxSteps {
		strategy.fail("comes to over %d steps: use fewer", maxSteps)
	} else if err := release.Validate(c.spec.Release); err != nil {
		strategy.fail("gives a release that cannot run: %v", err)
	}
}

// standIn makes a step wait for a person, in place of a check that it lacks.
func (c *conversion) standIn(step *v1.Step, check field) {
	step.Approve = true
	c.caution("%s was not carried over in full, so the release waits for approval in its place.", check.path)
}

// readShared reads what both strategies have.
func (c *conversion) readShared(strategy field, stable, candidate string) {
	c.spec.Release.KeepPrevious = takeDuration(strategy.at("scaleDownDelaySeconds"))
	for _, name := range []string{stable, candidate} {
		if service := c.find(services, take[string](strategy.at(name))); service == nil || !service.used {
			strategy.at(name).leave("no such Service was found that selects the pods")
		}
	}
	for _, name := range []string{"canaryMetadata", "stableMetadata", "activeMetadata", "previewMetadata"} {
		strategy.at(name).leave("pods keep their labels for life: tell them apart by stack-version")
	}
	strategy.at("maxUnavailable").leaveUnless("the stable Stack keeps all its pods, unless release.maxSurge is set", 0)
	for _, name := range []string{"antiAffinity", "abortScaleDownDelaySeconds", "scaleDownDelayRevisionLimit"} {
		strategy.at(name).leave(noCounterpart)
	}
}

func (c *conversion) readCanary(canary field) {
	c.readShared(canary, "stableService", "canaryService")
	const surge = "the candidate's pods come on top of the stable Stack's, unless release.maxSurge is set"
	canary.at("maxSurge").leave(surge)
	canary.at("dynamicStableScale").leaveUnless(surge, false)
	routing := canary.at("trafficRouting")
	routing.at("managedRoutes").done()
	for _, name := range routing.keys() {
		if name != "managedRoutes" {
			routing.child(name).leave("the controller moves traffic through the StackSet's own routes")
		}
	}

	s := &stepper{conversion: c, scale: 100, matches: map[string]v1.Match{}, mirrors: map[string]v1.Weight{}}
	if scale := peek[int32](routing.child("maxTrafficWeight")); scale > 0 {
		s.scale = scale
	}
	for _, step := range canary.at("steps").items() {
		s.read(step)
	}
	if background := canary.at("analysis"); background.set() {
		background.at("startingStep").leaveUnless("background analysis runs from the first step", 0)
		refs, whole := c.readAnalysis(background, analysis.Shape{Background: true}, maxBackgroundRefs)
		if len(s.steps) == 0 {
			s.enter(phaseRoute)
			whole = false
		}
		c.spec.Release.Analysis = refs
		for i := range s.steps {
			if !whole {
				c.standIn(&s.steps[i], background)
			}
		}
	}
	c.spec.Release.Steps = s.steps
}

func (c *conversion) readBlueGreen(blueGreen field) {
	c.readShared(blueGreen, "activeService", "previewService")
	all := intstr.FromString("100%")
	preview := v1.Step{Replicas: &all}
	if count := take[int32](blueGreen.at("previewReplicaCount")); count > 0 {
		preview.Replicas = new(intstr.FromInt32(count))
	}
	if automatic := take[*bool](blueGreen.at("autoPromotionEnabled")); automatic != nil && !*automatic {
		preview.Approve = true
		blueGreen.at("autoPromotionSeconds").leave("it has no effect without autoPromotionEnabled")
	} else {
		preview.Wait = takeDuration(blueGreen.at("autoPromotionSeconds"))
	}
	c.judge(&preview, blueGreen.at("prePromotionAnalysis"))
	c.spec.Release.Steps = []v1.Step{preview}
	if after := blueGreen.at("postPromotionAnalysis"); after.set() {
		switched := v1.Step{Replicas: &all, Weight: new(v1.Weight(100))}
		c.judge(&switched, after)
		c.spec.Release.Steps = append(c.spec.Release.Steps, switched)
	}
}

// judge gives a step an analysis, and an approval too if part of that is lost.
func (c *conversion) judge(step *v1.Step, f field) {
	if !f.set() {
		return
	}
	var whole bool
	if step.Analysis, whole = c.readAnalysis(f, analysis.Shape{}, maxStepRefs); !whole {
		c.standIn(step, f)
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
