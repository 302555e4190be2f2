package workload

// Diagnosis is what is known of why some of a Stack's units are not ready.
type Diagnosis struct {
	Cause Cause
	// Why is a pod's own reason, as a clause such as "pod app-1 cannot pull its image". It may be empty.
	Why string
}

// Cause says whether units are missing through a fault of their own.
type Cause int

const (
	// Unknown means that nothing can be found out, as when the controller may not read pods.
	Unknown Cause = iota
	// Pending means that the pods are about to be looked at.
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
