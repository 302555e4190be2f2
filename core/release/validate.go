package release

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/pattern"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Validate checks a plan by itself. The error starts with the path of the field.
func Validate(plan *v1.Release) error {
	if err := checkRoom(plan); err != nil {
		return err
	}
	if plan.StepDeadline != nil && plan.StepDeadline.Duration <= 0 {
		return errors.New("spec.release.stepDeadline is not positive: give a duration such as 10m")
	}
	if len(plan.Analysis) > 0 && len(plan.Steps) == 0 {
		return errors.New("spec.release.analysis runs beside the steps, and there are none: add one")
	}
	if classes := unicodeClasses(plan); classes > maxUnicodeClasses {
		return fmt.Errorf(`spec.release.steps has %d Unicode classes such as \pL in its regex fields, `+
			"and the limit is %d: use fewer", classes, maxUnicodeClasses)
	}
	return cmp.Or(checkHealth(plan), checkSteps(plan), checkSplit(plan), checkSticky(plan))
}

func checkHealth(plan *v1.Release) error {
	health := ptr.Deref(plan.Health, v1.Health{})
	switch percent := ptr.Deref(health.MinReadyPercent, 0); {
	case percent < 0 || percent > 100:
		return fmt.Errorf("spec.release.health.minReadyPercent is %d: give 1 to 100, or 0 to turn it off", percent)
	case ptr.Deref(health.LossLimit, 0) < 0:
		return errors.New("spec.release.health.lossLimit is negative: give 0 or more")
	case plan.Watch != nil && plan.Watch.Duration.Duration <= 0:
		return errors.New("spec.release.watch.duration is not positive: give a duration such as 10m")
	}
	return nil
}

// maxUnicodeClasses is for all the patterns of a plan, which are parsed in every pass.
const maxUnicodeClasses = 1000

func unicodeClasses(plan *v1.Release) (classes int) {
	for i := range plan.Steps {
		for _, match := range plan.Steps[i].Match {
			for _, test := range slices.Concat(match.Headers, match.Cookies) {
				classes += pattern.Classes(test.Regex)
			}
		}
	}
	return classes
}

func checkSteps(plan *v1.Release) error {
	var weight traffic.Weight
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if step.Weight != nil {
			weight = traffic.FromPercent(*step.Weight)
		}
		if err := cmp.Or(checkStep(step), checkMatches(step.Match), checkArms(step, weight)); err != nil {
			return fmt.Errorf("spec.release.steps[%d].%w", i, err)
		}
	}
	return nil
}

// within is false for NaN.
func within(percent, least v1.Weight) bool { return percent >= least && percent <= 100 }

func checkStep(step *v1.Step) error {
	if err := checkCount(step.Replicas, 1); err != nil {
		return fmt.Errorf("replicas %w", err)
	}
	switch {
	case step.Weight != nil && !within(*step.Weight, 0):
		return fmt.Errorf("weight is %v: give 0 to 100", *step.Weight)
	case step.Mirror != 0 && !within(step.Mirror, 0.01):
		return fmt.Errorf("mirror is %v: give 0.01 to 100", step.Mirror)
	case step.Deadline != nil && step.Deadline.Duration <= 0:
		return errors.New("deadline is not positive: give a duration such as 10m")
	}
	return nil
}

func checkMatches(matches []v1.Match) error {
	for i, match := range matches {
		if len(match.Headers)+len(match.Cookies) == 0 {
			return fmt.Errorf("match[%d] is empty, and would match every request: give it headers or cookies", i)
		}
		if err := checkTests(match.Headers); err != nil {
			return fmt.Errorf("match[%d].headers%w", i, err)
		}
		if err := checkTests(match.Cookies); err != nil {
			return fmt.Errorf("match[%d].cookies%w", i, err)
		}
	}
	return nil
}

func checkTests(tests []v1.ValueMatch) error {
	for i, test := range tests {
		switch {
		case !isToken(test.Name):
			return fmt.Errorf("[%d].name is %q, which no request can have: use letters, digits and dashes", i, test.Name)
		case (test.Value == "") == (test.Regex == ""):
			return fmt.Errorf("[%d] needs either value or regex: set exactly one", i)
		case strings.ContainsFunc(test.Value+test.Regex, unicode.IsControl):
			return fmt.Errorf("[%d] has a control character, which no request can have: remove it", i)
		}
		if _, err := pattern.Check(test.Regex); err != nil {
			return fmt.Errorf("[%d].regex %w", i, err)
		}
	}
	return nil
}

// isToken reports whether HTTP allows a name for a header or cookie.
func isToken(name string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	return name != "" && !strings.ContainsFunc(name, forbidden)
}

func checkCount(count *intstr.IntOrString, least int) error {
	if count == nil {
		return nil
	}
	scaled, err := intstr.GetScaledValueFromIntOrPercent(count, 100, true)
	if err != nil || scaled < least || scaled > maxReplicas {
		return fmt.Errorf("is %q: give a count from %d to %d, or a percentage such as 25%%",
			count.String(), least, maxReplicas)
	}
	return nil
}

// checkArms checks what only a step's arms have, beside a candidate with some weight.
func checkArms(step *v1.Step, candidate traffic.Weight) error {
	if step.Experiment == nil {
		return nil
	}
	left := traffic.Total - candidate
	for i := range step.Experiment.Arms {
		arm := &step.Experiment.Arms[i]
		left -= traffic.FromPercent(arm.Weight)
		sources := 0
		for _, set := range [...]bool{arm.From != "", arm.StackName != "", arm.PodTemplate != nil} {
			if set {
				sources++
			}
		}
		switch {
		case sources != 1:
			return fmt.Errorf("experiment.arms[%d] has %d of from, stackName and podTemplate: set exactly one", i, sources)
		case arm.Weight != 0 && !within(arm.Weight, 0.01):
			return fmt.Errorf("experiment.arms[%d].weight is %v: give 0.01 to 100", i, arm.Weight)
		case left < 0:
			return fmt.Errorf("experiment.arms[%d].weight takes the arms and the candidate past 100: lower it", i)
		}
	}
	return nil
}
