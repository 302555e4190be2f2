// Package release is the state machine that takes a new Stack through the steps of spec.release.
//
// Advance works out the next status.release from the recorded one and from what is live. Intend
// turns the recorded status into weights, sizes and a trial for the one traffic path. Nothing is
// acted on before it is recorded, so any write may be a process's last.
package release

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp/syntax"
	"strings"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	defaultStepDeadline = 10 * time.Minute
	// maxReplicas keeps sums of sizes far from overflowing.
	maxReplicas = 1_000_000
)

// Validate checks a plan by itself. The error starts with the path of the field.
func Validate(plan *v1.Release) error {
	if err := checkCount(plan.MaxSurge); err != nil {
		return fmt.Errorf("spec.release.maxSurge %w", err)
	}
	if plan.StepDeadline != nil && plan.StepDeadline.Duration <= 0 {
		return errors.New("spec.release.stepDeadline is not positive: give a duration such as 10m")
	}
	if len(plan.Analysis) > 0 && len(plan.Steps) == 0 {
		return errors.New("spec.release.analysis runs beside the steps, and there are none: add one")
	}
	var weight traffic.Weight
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if step.Weight != nil {
			weight = traffic.FromPercent(*step.Weight)
		}
		if err := cmp.Or(checkStep(step), checkArms(step, weight)); err != nil {
			return fmt.Errorf("spec.release.steps[%d].%w", i, err)
		}
	}
	return nil
}

func checkStep(step *v1.Step) error {
	if err := checkCount(step.Replicas); err != nil {
		return fmt.Errorf("replicas %w", err)
	}
	switch {
	case step.Weight != nil && !(*step.Weight >= 0 && *step.Weight <= 100):
		return fmt.Errorf("weight is %v: give 0 to 100", *step.Weight)
	case step.Mirror != 0 && !(step.Mirror >= 0.01 && step.Mirror <= 100):
		return fmt.Errorf("mirror is %v: give 0.01 to 100", step.Mirror)
	case step.Deadline != nil && step.Deadline.Duration <= 0:
		return errors.New("deadline is not positive: give a duration such as 10m")
	}
	for i, match := range step.Match {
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
		if _, err := syntax.Parse(test.Regex, syntax.Perl); err != nil {
			return fmt.Errorf("[%d].regex is no RE2 pattern: %w; correct it", i, err)
		}
	}
	return nil
}

func checkCount(count *intstr.IntOrString) error {
	if count == nil {
		return nil
	}
	if scaled, err := intstr.GetScaledValueFromIntOrPercent(count, 100, true); err != nil || scaled < 1 || scaled > maxReplicas {
		return fmt.Errorf("is %q: give a count from 1 to %d, or a percentage such as 25%%", count.String(), maxReplicas)
	}
	return nil
}

// countOf takes a count that checkCount has passed. A percentage is of the base, and is rounded up.
func countOf(count *intstr.IntOrString, base int32) int32 {
	if count.Type == intstr.Int {
		return count.IntVal
	}
	percent, _ := intstr.GetScaledValueFromIntOrPercent(count, 100, true)
	return int32(min((int64(percent)*int64(base)+99)/100, maxReplicas))
}

// need is the size that a weight takes.
func need(base int32, weight traffic.Weight) int32 {
	return int32(min((int64(base)*int64(weight)+int64(traffic.Total)-1)/int64(traffic.Total), math.MaxInt32))
}

// stage is a step with what it leaves out filled in.
type stage struct {
	v1.Step
	weight traffic.Weight
	size   int32
	// last marks the promotion.
	last bool
}

// stageOf returns the step that an attempt is at.
func stageOf(status *v1.ReleaseStatus) stage {
	steps, base := status.Plan.Steps, status.BaseReplicas
	if int(status.Step) > len(steps) {
		return stage{weight: traffic.Total, size: base, last: true}
	}
	var st stage
	for _, step := range steps[:max(status.Step, 0)] {
		if st.Step = step; step.Weight != nil {
			st.weight = traffic.FromPercent(*step.Weight)
		}
		if st.size = max(st.size, need(base, st.weight), 1); step.Replicas != nil {
			st.size = countOf(step.Replicas, base)
		}
	}
	return st
}

func deadlineOf(plan *v1.Release, own *metav1.Duration) time.Duration {
	switch {
	case own != nil:
		return own.Duration
	case plan.StepDeadline != nil:
		return plan.StepDeadline.Duration
	}
	return defaultStepDeadline
}

// isToken reports whether HTTP allows a name for a header or cookie.
func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) })
}
