package simulation

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Fault is a way for a write to go wrong.
type Fault string

const (
	// Crash applies the write, and then the process dies.
	Crash Fault = "crash"
	// Refuse does not apply the write.
	Refuse Fault = "refuse"
	// LoseReply applies the write and reports a timeout.
	LoseReply Fault = "lose the reply"
	// Delay reports a timeout, and the write arrives at the end of the next round.
	Delay Fault = "delay"
	// DelayLong reports a timeout, and the write arrives when LandLateWrites is called.
	DelayLong Fault = "delay long"
)

// AllFaults lists every Fault.
func AllFaults() []Fault { return []Fault{Crash, Refuse, LoseReply, Delay, DelayLong} }

// Faults holds the faults by the number of the write that they hit, counted from 0.
type Faults map[int]Fault

type faultState struct {
	writes int
	// struck counts the faults so far.
	struck int
	late   []lateWrite
}

type lateWrite struct {
	write func() (model.Object, error)
	// rounds is how many more rounds end before the one at whose end the write arrives. It is negative for DelayLong.
	rounds int
}

var errTimeout = errors.New("timeout")

func (s *Simulation) send(write func() (model.Object, error), crash func()) (model.Object, error) {
	fault, faulty := s.Faults[s.faults.writes]
	s.faults.writes++
	if !faulty {
		return write()
	}
	s.faults.struck++
	switch fault {
	case Refuse:
		return nil, apierrors.NewTooManyRequests("simulated", 0)
	case Delay:
		s.faults.late = append(s.faults.late, lateWrite{write, 1})
	case DelayLong:
		s.faults.late = append(s.faults.late, lateWrite{write, -1})
	case Crash:
		crash()
		s.Restart()
		fallthrough
	case LoseReply:
		_, _ = write() // Nobody hears the answer.
	}
	return nil, errTimeout
}

// LandLateWrites lets every delayed write arrive.
func (s *Simulation) LandLateWrites() { s.landLateWrites(true) }

func (s *Simulation) landLateWrites(all bool) {
	s.landing = true
	defer func() { s.landing = false }()
	var waiting []lateWrite
	for _, late := range s.faults.late {
		if all || late.rounds == 0 {
			_, _ = late.write() // Nobody hears the answer.
		} else {
			waiting = append(waiting, lateWrite{late.write, late.rounds - 1})
		}
	}
	s.faults.late = waiting
}

// nameOrder implements Sabotage.SegmentOrder: it sends writes sorted by object name and ignores their dependencies.
type nameOrder struct{ controller.Writer }

func (n nameOrder) Apply(ctx context.Context, writes []change.Write) []change.Outcome {
	order := make([]int, len(writes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(writes[a].Key().Name, writes[b].Key().Name) })
	outcomes := make([]change.Outcome, len(writes))
	for _, i := range order {
		w := writes[i]
		w.After = nil
		outcomes[i] = n.Writer.Apply(ctx, []change.Write{w})[0]
	}
	return outcomes
}

func (s Sabotage) misread(c *model.Container) *model.Container {
	if s.Misread == nil {
		return c
	}
	var seen model.Objects
	c.Each(func(obj model.Object) {
		obj = clone(obj)
		s.Misread(obj)
		seen = append(seen, obj)
	})
	return assemble.With(c, seen, nil)
}
