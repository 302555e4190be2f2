package bench

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/workload/groups"
	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
)

const (
	// DefaultSource runs the controller with no --source flag, which another controller may not have.
	DefaultSource = "default"
	// ListSource is what the other sources are compared with.
	ListSource = "list"

	shortestAnalysisInterval = 100 * time.Millisecond
)

// Options say what to measure.
type Options struct {
	Binary string
	// Args are further flags for the controller.
	Args []string
	// Plugin is kubectl-stackset, for the dashboard.
	Plugin string
	Shape  fleet.Shape
	// UseAPIServerFlag connects the controller by --apiserver instead of by KUBECONFIG.
	UseAPIServerFlag bool
	// Sources are values of --source, or DefaultSource. Each phase runs once for each.
	Sources []string
	Phases  []string

	StackSets, Analyses, Foreign, Groups int
	// Samples is how many switches, approvals and withdrawals are timed, and as many of their floors.
	Samples int
	// Interval becomes --interval, Gap is the time between switches, and Idle is the time spent at rest.
	Interval, Gap, Idle time.Duration
	// AnalysisInterval is the time between the measurements of one analysis.
	AnalysisInterval time.Duration
	// PodGap is the least time between two pods of groups becoming ready.
	PodGap time.Duration
	// Patience is how long one run of the controller may take.
	Patience time.Duration

	Progress io.Writer
}

// Validate names each option that is wrong, by its flag.
func (o *Options) Validate() error {
	var problems []error
	require := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	for _, name := range o.Phases {
		require(slices.Contains(Phases(), name), "--phases has %q: choose from %s", name, strings.Join(Phases(), ", "))
	}
	require(len(o.Sources) > 0 && !slices.Contains(o.Sources, ""),
		"--sources has an empty name: give %s or values of the controller's --source", DefaultSource)
	require(o.StackSets > 0, "--n is %d: give 1 or more", o.StackSets)
	require(o.Samples > 0, "--samples is %d: give 1 or more", o.Samples)
	require(o.Analyses > 1, "--analyses is %d: give 2 or more, as one hangs", o.Analyses)
	require(o.AnalysisInterval >= shortestAnalysisInterval,
		"--analysis-interval is %s: give %s or more", o.AnalysisInterval, shortestAnalysisInterval)
	require(o.Foreign > 0, "--foreign is %d: give 1 or more", o.Foreign)
	require(o.Groups > 0 && o.Groups <= groups.MaxReplicas, "--groups is %d: give 1 to %d", o.Groups, groups.MaxReplicas)
	require(min(o.Interval, o.Gap, o.PodGap, o.Idle, o.Patience) > 0,
		"--interval, --gap, --pod-gap, --idle and --patience must be positive durations, such as 10s")
	return errors.Join(problems...)
}
