package release

import (
	"errors"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// While spec.replicas is 0 the application is parked. No version has a pod, so there is no evidence for or against a
// candidate, and its attempt stands still. An abort and a rollback need none, and end at once.

func (v *view) parked() bool { return model.Parked(v.set) }

// standsStill reports whether the attempt under way waits for the application to be scaled up.
func (v *view) standsStill() bool {
	return v.parked() && v.state.Advancing() && (v.state != RollingBack || v.recovering() != nil)
}

// waking reports whether the candidate has yet to be ready after the application was parked.
func (v *view) waking() bool { return v.status.Parking == v1.ParkingEnding }

// followParking records that the attempt stands still, and ends its measurements and its wait.
func (m *machine) followParking() {
	status := m.status
	if !m.state.Advancing() {
		status.Parking = ""
	}
	if !m.standsStill() {
		return
	}
	status.Parking = v1.ParkingAtZero
	status.StepRoutedAt, status.BackgroundUntil = nil, nil
	// The arms go with their experiment. A verdict that has been reached stands.
	for _, run := range [...]**v1.Run{&status.StepRun, &status.BackgroundRun} {
		if *run != nil && !(*run).Phase.Final() {
			*run = nil
			status.Reruns++
		}
	}
}

// followWaking lets the step start again once there are to be pods, and gives every wait its whole time.
func (m *machine) followWaking() {
	status := m.status
	if status.Parking != v1.ParkingAtZero || m.parked() {
		return
	}
	status.Parking = v1.ParkingEnding
	status.StepStartedAt, status.StepMet = m.now(), m.restored()
	if health := status.Health; health != nil {
		health.GatedReplicas = 0
		for i := range health.Lost {
			health.Lost[i].Since = *m.now()
		}
	}
}

// checkNotParked refuses a command that would pass steps.
func (v *view) checkNotParked() error {
	if v.standsStill() {
		return errors.New("spec.replicas is 0, and no step passes without pods: scale the StackSet up, or abort")
	}
	return nil
}
