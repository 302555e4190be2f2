package workload

import "github.com/stackshift-io/stackshift/core/model"

// Diagnosis is what is known of why some of a Stack's units are not ready.
type Diagnosis struct {
	Cause Cause
	// PodSummary has a pod's own reason, such as "container app crashes with exit code 1", if one is known.
	model.PodSummary
}

// Evidence is what a workload's own objects say of the units that are not ready.
type Evidence struct {
	model.PodSummary
	// Whole means that those objects include the pods, so that there are none to look up.
	Whole bool
}

// Short reports whether the workload has fewer updated and ready units than it is set to.
func (s *State) Short() bool { return s.Exists && !s.Podless && s.UpdatedReady < s.Size }

// LacksOnlyRemoved reports whether the counts alone show that units were taken away, and leave
// none that may have failed: some are missing or ending, and each unready one can replace one that is ending.
func (s *State) LacksOnlyRemoved() bool {
	return s.Short() && s.Observed && (s.Replicas < s.Size || s.Terminating > 0) && s.Replicas-s.Ready <= s.Terminating
}

// Cause says whether units are missing through a fault of their own.
type Cause int

const (
	// Unknown means that nothing can be found out, as when the controller may not read pods.
	Unknown Cause = iota
	// Pending means that there is no verdict yet. One follows soon after a loss of health is recorded.
	Pending
	// Failed means that some unit has crashed, has turned unready or cannot start.
	Failed
	// Evicted means that units were taken away, and that none of those which replace them has failed.
	Evicted
)

// Explain adds the reason, if one is known, to a clause about the units.
func (d Diagnosis) Explain(clause string) string {
	if d.Why == "" {
		return clause
	}
	return clause + ": " + d.Why
}
