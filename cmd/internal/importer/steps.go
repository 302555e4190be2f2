package importer

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/analysis"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// phase is a part of a step. A step runs its phases in the order of these constants.
type phase int

const (
	phaseRoute phase = iota + 1
	phaseAnalysis
	phaseWait
	phaseApprove
)

// stepBuilder folds Argo's steps, which do one thing each, into steps that do several things in a fixed order.
type stepBuilder struct {
	*conversion
	steps []v1.Step
	// phase is the latest phase that the last of steps has so far.
	phase phase
	// maxWeight is the weight that stands for all traffic in the Rollout.
	maxWeight int32

	// In Argo a canary scale, a header route and a mirror route last until a later step ends them. Here they last for
	// one step, so each step repeats those that are in force. The maps are keyed by the name of Argo's route.
	replicas *intstr.IntOrString
	matches  map[string]v1.Match
	mirrors  map[string]v1.Weight
}

// enter returns the step to which an action of the given phase belongs. That is the last step if the action would run
// after all that it has so far, and a new step otherwise. Several changes of routing can share a step.
func (s *stepBuilder) enter(next phase) *v1.Step {
	fitsLastStep := next > s.phase || (next == phaseRoute && s.phase == phaseRoute)
	if len(s.steps) == 0 || !fitsLastStep {
		s.steps = append(s.steps, v1.Step{})
	}
	s.phase = next
	step := &s.steps[len(s.steps)-1]
	step.Replicas = s.replicas
	step.Match = nil
	step.Mirror = 0
	for _, name := range slices.Sorted(maps.Keys(s.matches)) {
		step.Match = append(step.Match, s.matches[name])
	}
	for _, percent := range s.mirrors {
		step.Mirror = max(step.Mirror, percent)
	}
	return step
}

// read converts one step of Argo. If any part of it is lost, the release waits for approval in its place.
func (s *stepBuilder) read(f field) {
	complete := true
	actions, exclusive := 0, 0
	for _, action := range []struct {
		name string
		// read reports whether the action was carried over in full.
		read func(field) bool
	}{
		{"setCanaryScale", s.setScale},
		{"setWeight", s.setWeight},
		{"setHeaderRoute", s.setHeaders},
		{"setMirrorRoute", s.setMirror},
		{"experiment", s.experiment},
		{"analysis", s.analyse},
		{"pause", s.pause},
	} {
		if f.at(action.name).isSet() {
			complete = action.read(f.at(action.name)) && complete
			actions++
			// Argo lets a step change the scale and the routes beside one other action.
			if !slices.Contains([]string{"setCanaryScale", "setHeaderRoute", "setMirrorRoute"}, action.name) {
				exclusive++
			}
		}
	}
	if exclusive > 1 {
		f.fail("does several things: begin each with a dash, as a step of its own")
	}
	f.at("plugin").omit("Stackshift runs no plugins")
	if !complete || actions == 0 || f.at("plugin").isSet() || f.hasUnhandled() {
		s.requireApproval(s.enter(phaseApprove), f)
	}
}

func (s *stepBuilder) percent(f field) v1.Weight {
	weight := take[int32](f)
	if weight < 0 || weight > s.maxWeight {
		f.fail("is %d: give 0 to %d", weight, s.maxWeight)
	}
	hundredths := math.Floor(float64(weight) * 10000 / float64(s.maxWeight))
	if int64(weight)*10000%int64(s.maxWeight) != 0 {
		f.omit("it is rounded down to two decimals of a percent")
	}
	return v1.Weight(hundredths / 100)
}

func (s *stepBuilder) setWeight(f field) bool {
	if s.phase == phaseRoute && s.steps[len(s.steps)-1].Weight != nil {
		// The release must reach each weight before it sets the next, so close the step that has one already.
		s.phase = phaseApprove
	}
	s.enter(phaseRoute).Weight = new(s.percent(f))
	return true
}

func (s *stepBuilder) setScale(f field) bool {
	count := take[int32](f.at("replicas"))
	weight := s.percent(f.at("weight"))
	followsTraffic := take[bool](f.at("matchTrafficWeight"))
	switch {
	case followsTraffic:
		s.replicas = nil
	case count > 0:
		s.replicas = new(intstr.FromInt32(count))
	case weight > 0:
		s.replicas = new(intstr.FromString(fmt.Sprintf("%.0f%%", math.Ceil(float64(weight)))))
	default:
		s.replicas = new(intstr.FromInt32(1))
		f.omit("a candidate has at least one pod")
	}
	s.enter(phaseRoute)
	return true
}

func (s *stepBuilder) pause(f field) bool {
	duration := f.at("duration")
	if duration.isSet() {
		s.enter(phaseWait).Wait = takeDuration(duration)
	} else {
		s.enter(phaseApprove).Approve = true
	}
	return true
}

func (s *stepBuilder) analyse(f field) bool {
	refs, complete := s.readAnalysis(f, analysis.Lifetime{}, maxStepRefs)
	if refs != nil {
		s.enter(phaseAnalysis).Analysis = refs
	}
	return complete
}

// checkMatchAndMirror reports whether the StackSet's routes support match and mirror, and omits the field if not.
func (c *conversion) checkMatchAndMirror(f field) bool {
	hasCustomRoutes := c.spec.Ingress != nil && c.spec.Ingress.Metadata.Annotations["zalando.org/skipper-routes"] != ""
	if !c.hasRouter() || hasCustomRoutes {
		f.omit("match and mirror need a route of the StackSet's own, without zalando.org/skipper-routes")
		return false
	}
	return true
}

func (c *conversion) checkMirror(f field) bool {
	if c.spec.GRPCRoute != nil {
		f.omit("grpcRoute cannot mirror")
		return false
	}
	return c.checkMatchAndMirror(f)
}

// headerMatch converts a test of a header's whole value, and reports whether it is free of credentials.
func headerMatch(name string, test v1.StringMatch) (_ v1.ValueMatch, printable bool) {
	header := v1.ValueMatch{Name: name, Value: test.Exact}
	switch {
	case test.Regex != "":
		header.Regex = "^(?:" + test.Regex + ")$"
	case test.Prefix != "":
		header.Regex = "^" + regexp.QuoteMeta(test.Prefix)
	}
	return header, !testsCredential(name, test.Exact+test.Prefix, test.Regex)
}

func (s *stepBuilder) setHeaders(f field) bool {
	name := take[string](f.at("name"))
	tests := f.at("match").items()
	if tests != nil && !s.checkMatchAndMirror(f) {
		return false
	}
	var match v1.Match
	for _, test := range tests {
		header, printable := headerMatch(take[string](test.at("headerName")), takeStringMatch(test.at("headerValue")))
		if !printable {
			f.omit(withheldReason)
			return false
		}
		match.Headers = append(match.Headers, header)
	}
	if len(tests) > 1 {
		s.caution("%s has several headers, which Argo's routers combine in different ways. "+
			"Here a request needs all of them.", f.path)
	}
	// In Argo, a header route without a match removes the route of that name.
	delete(s.matches, name)
	if tests != nil {
		s.matches[name] = match
	}
	s.enter(phaseRoute)
	return true
}

func (s *stepBuilder) setMirror(f field) bool {
	name := take[string](f.at("name"))
	matches := f.at("match").items()
	percent := take[*int32](f.at("percentage"))
	delete(s.mirrors, name)
	if matches != nil || percent != nil {
		if !s.checkMirror(f) {
			return false
		}
		// A step mirrors requests of every kind. If Argo mirrored only some, such as reads, then mirroring the others
		// too could have side effects.
		matchesEverything := func(match field) bool { return string(encode(match.value)) == `{"path":{"prefix":"/"}}` }
		if !slices.ContainsFunc(matches, matchesEverything) {
			f.omit("mirror cannot choose among requests, so only a match of the path prefix / is carried over")
			return false
		}
		f.at("match").markTaken()
		s.mirrors[name] = 100
		if percent != nil {
			s.mirrors[name] = v1.Weight(*percent)
		}
	}
	s.enter(phaseRoute)
	return true
}

// readArm converts one of the templates of an experiment.
func (s *stepBuilder) readArm(f field) v1.StepArm {
	arm := v1.StepArm{Weight: s.percent(f.at("weight")), From: v1.SideCandidate}
	if oneOf(f.at("specRef"), "stable", "canary") == "stable" {
		arm.From = v1.SideStable
	}
	arm.Name = takeName(f.at("name"), maxArmName)
	arm.Replicas = take[int32](f.at("replicas"))
	for _, key := range s.removedLabels {
		f.at("metadata", "labels").child(key).omit("with it, an old object could select the arm's pods")
	}
	arm.Labels = takeMetadata(f.at("metadata", "labels"))
	arm.Annotations = takeMetadata(f.at("metadata", "annotations"))
	f.at("selector").omit("an arm has a selector of its own")
	f.at("service").omit("an arm has a Service of its own")
	return arm
}

func (s *stepBuilder) experiment(f field) bool {
	experiment := &v1.StepExperiment{Duration: takeDuration(f.at("duration"))}
	for _, item := range f.at("templates").items() {
		experiment.Arms = append(experiment.Arms, s.readArm(item))
	}
	lifetime := analysis.Lifetime{Duration: experiment.Duration}
	complete := true
	for _, item := range f.at("analyses").items() {
		item.at("name").markTaken()
		required := take[bool](item.at("requiredForCompletion"))
		ref, refComplete := s.readTemplateRef(item, item.at("args"), lifetime)
		complete = complete && refComplete
		if ref != nil {
			ref.RequiredForCompletion = &required
			experiment.Analysis = append(experiment.Analysis, *ref)
		}
	}
	omitRunOptions(f)
	f.at("scaleDownDelaySeconds").omit("an arm drains for stackLifecycle.drainSeconds")
	if len(experiment.Arms) > maxArms {
		f.omit("an experiment has %d arms at most", maxArms)
		return false
	}
	if err := s.checkRun(experiment.Analysis, lifetime, maxStepRefs); err != nil {
		f.omit("%v", err)
		return false
	}
	s.enter(phaseAnalysis).Experiment = experiment
	return complete
}

type headerTest struct {
	name string
	v1.StringMatch
}

// appendMatch adds the match in a field whose tests of headers are taken. It omits one that tests anything else, as it
// would match more requests without that.
func appendMatch(matches []v1.Match, f field, tests []headerTest) []v1.Match {
	if tests == nil || f.hasUnhandled() {
		f.omit("a step matches only by headers and cookies")
		return matches
	}
	var match v1.Match
	for _, test := range tests {
		header, printable := headerMatch(test.name, test.StringMatch)
		if !printable {
			f.omit(withheldReason)
			return matches
		}
		match.Headers = append(match.Headers, header)
	}
	return append(matches, match)
}
