package v1

// Parking is how far an attempt has come through a time in which spec.replicas is 0.
type Parking string

const (
	// ParkingAtZero means that no version is to have a pod, so that the attempt stands still.
	ParkingAtZero Parking = "AtZero"
	// ParkingEnding means that the pods are starting again, which is no failure of the candidate.
	ParkingEnding Parking = "Ending"
)

// Reasons that concern the size of a whole StackSet.
const (
	// ReasonScaledToZero is one of the Reconciling condition, and of a release's phase.
	ReasonScaledToZero Reason = "ScaledToZero"
	// ReasonOldVersionsRun is one of the Warning condition.
	ReasonOldVersionsRun Reason = "OldVersionsRun"
)
