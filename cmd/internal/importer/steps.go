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

// phase is a part of a step, in the order in which they run.
type phase int

const (
	phaseRoute phase = iota + 1
	phaseJudge
	phaseWait
	phaseApprove
)

// stepper folds Argo's steps, which do one thing each, into steps that do several in a fixed order.
type stepper struct {
	*conversion
	steps []v1.Step
	phase phase
	// scale is the weight that stands for all traffic.
	scale int32

	// In Argo these last until a later step ends them. Here each step repeats them.
	replicas *intstr.IntOrString
	matches  map[string]v1.Match
	mirrors  map[string]v1.Weight
}

// enter returns the step for something to happen next: the last one, if that is not yet so far.
func (s *stepper) enter(next phase) *v1.Step {
	if len(s.steps) == 0 || next < s.phase || next == s.phase && next != phaseRoute {
		s.steps = append(s.steps, v1.Step{})
	}
	s.phase = next
	step := &s.steps[len(s.steps)-1]
	step.Replicas, step.Match, step.Mirror = s.replicas, nil, 0
	for _, name := range slices.Sorted(maps.Keys(s.matches)) {
		step.Match = append(step.Match, s.matches[name])
	}
	for _, percent := range s.mirrors {
		step.Mirror = max(step.Mirror, percent)
	}
	return step
}

func (s *stepper) read(f field) {
	whole, actions := true, 0
	for _, action := range []struct {
		name string
		read func(field) bool
	}{
		{"setCanaryScale", s.setScale}, {"setWeight", s.setWeight}, {"setHeaderRoute", s.setHeaders}, {"setMirrorRoute", s.setMirror},
		{"experiment", s.experiment}, {"analysis", s.analyse}, {"pause", s.pause},
	} {
		if f.at(action.name).set() {
			whole = action.read(f.at(action.name)) && whole
			actions++
		}
	}
	if actions > 1 {
		f.fail("does several things: begin each with a dash, as a step of its own")
	}
	f.at("plugin").leave("Stackshift runs no plugins")
	if !whole || actions == 0 || f.at("plugin").set() || f.unread() {
		s.standIn(s.enter(phaseApprove), f)
	}
}

func (s *stepper) percent(f field) v1.Weight {
	weight := take[int32](f)
	if weight < 0 || weight > s.scale {
		f.fail("is %d: give 0 to %d", weight, s.scale)
	}
	hundredths := math.Floor(float64(weight) * 10000 / float64(s.scale))
	if int64(weight)*10000%int64(s.scale) != 0 {
		f.leave("it is rounded down to two decimals of a percent")
	}
	return v1.Weight(hundredths / 100)
}

func (s *stepper) setWeight(f field) bool {
	if s.phase == phaseRoute && s.steps[len(s.steps)-1].Weight != nil {
		s.phase = phaseApprove // Each weight is reached before the next.
	}
	s.enter(phaseRoute).Weight = new(s.percent(f))
	return true
}

func (s *stepper) setScale(f field) bool {
	count, weight := take[int32](f.at("replicas")), s.percent(f.at("weight"))
	switch follows := take[bool](f.at("matchTrafficWeight")); {
	case follows:
		s.replicas = nil
	case count > 0:
		s.replicas = new(intstr.FromInt32(count))
	case weight > 0:
		s.replicas = new(intstr.FromString(fmt.Sprintf("%.0f%%", math.Ceil(float64(weight)))))
	default:
		s.replicas = new(intstr.FromInt32(1))
		f.leave("a candidate has at least one pod")
	}
	s.enter(phaseRoute)
	return true
}

func (s *stepper) pause(f field) bool {
	if duration := f.at("duration"); duration.set() {
		s.enter(phaseWait).Wait = takeDuration(duration)
	} else {
		s.enter(phaseApprove).Approve = true
	}
	return true
}

func (s *stepper) analyse(f field) bool {
	refs, whole := s.readAnalysis(f, analysis.Shape{}, maxStepRefs)
	if refs != nil {
		s.enter(phaseJudge).Analysis = refs
	}
	return whole
}

// canTry reports whether the routes allow match and mirror, and leaves the field if not.
func (s *stepper) canTry(f field) bool {
	if s.spec.ExternalIngress != nil || s.spec.Ingress != nil && s.spec.Ingress.Metadata.Annotations["zalando.org/skipper-routes"] != "" {
		f.leave("match and mirror need ingress, without zalando.org/skipper-routes, or httpRoute")
		return false
	}
	return true
}

func (s *stepper) setHeaders(f field) bool {
	name, tests := take[string](f.at("name")), f.at("match").items()
	if tests != nil && !s.canTry(f) {
		return false
	}
	var match v1.Match
	for _, test := range tests {
		value := test.at("headerValue")
		header := v1.ValueMatch{Name: take[string](test.at("headerName")), Value: take[string](value.at("exact"))}
		if prefix := take[string](value.at("prefix")); prefix != "" {
			header.Regex = "^" + regexp.QuoteMeta(prefix)
		}
		if whole := take[string](value.at("regex")); whole != "" {
			header.Regex = "^(?:" + whole + ")$"
		}
		if isCredential(header.Name, header.Value+header.Regex) {
			f.leave(isWithheld)
			return false
		}
		match.Headers = append(match.Headers, header)
	}
	if len(tests) > 1 {
		s.caution("%s has several headers, which Argo's routers combine in different ways. Here a request needs all of them.", f.path)
	}
	if delete(s.matches, name); tests != nil {
		s.matches[name] = match
	}
	s.enter(phaseRoute)
	return true
}

func (s *stepper) setMirror(f field) bool {
	name, matches, percent := take[string](f.at("name")), f.at("match").items(), take[*int32](f.at("percentage"))
	delete(s.mirrors, name)
	if matches != nil || percent != nil {
		if !s.canTry(f) {
			return false
		}
		// Copying more than was asked for, such as writes, would have side effects.
		if !slices.ContainsFunc(matches, func(match field) bool { return string(encode(match.value)) == `{"path":{"prefix":"/"}}` }) {
			f.leave("mirror cannot choose among requests, so only a match of the path prefix / is carried over")
			return false
		}
		f.at("match").done()
		if s.mirrors[name] = 100; percent != nil {
			s.mirrors[name] = v1.Weight(*percent)
		}
	}
	s.enter(phaseRoute)
	return true
}

func (s *stepper) experiment(f field) bool {
	experiment := &v1.StepExperiment{Duration: takeDuration(f.at("duration"))}
	for _, item := range f.at("templates").items() {
		arm := v1.StepArm{Weight: s.percent(item.at("weight")), From: v1.SideCandidate}
		if oneOf(item.at("specRef"), "stable", "canary") == "stable" {
			arm.From = v1.SideStable
		}
		arm.Name, arm.Replicas = takeName(item.at("name"), maxArmName), take[int32](item.at("replicas"))
		for _, key := range s.removed {
			item.at("metadata", "labels").child(key).leave("with it, an old object could select the arm's pods")
		}
		arm.Labels, arm.Annotations = takeMetadata(item.at("metadata", "labels")), takeMetadata(item.at("metadata", "annotations"))
		item.at("selector").leave("an arm has a selector of its own")
		item.at("service").leave("an arm has a Service of its own")
		experiment.Arms = append(experiment.Arms, arm)
	}
	shape, whole := analysis.Shape{Duration: experiment.Duration}, true
	for _, item := range f.at("analyses").items() {
		item.at("name").done()
		required := take[bool](item.at("requiredForCompletion"))
		ref, complete := s.readUse(item, item.at("args"), shape)
		if whole = whole && complete; ref != nil {
			ref.RequiredForCompletion = &required
			experiment.Analysis = append(experiment.Analysis, *ref)
		}
	}
	leaveRunOptions(f)
	f.at("scaleDownDelaySeconds").leave("an arm drains for stackLifecycle.drainSeconds")
	if len(experiment.Arms) > maxArms {
		f.leave("an experiment has %d arms at most", maxArms)
		return false
	}
	if err := s.checkRun(experiment.Analysis, shape, maxStepRefs); err != nil {
		f.leave("%v", err)
		return false
	}
	s.enter(phaseJudge).Experiment = experiment
	return whole
}
