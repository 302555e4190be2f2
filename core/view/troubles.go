package view

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Troubles is what a reader has found out about the pods of Stacks, by the Stacks' UIDs.
type Troubles map[types.UID]model.PodSummary

// Unexplained returns the Stacks that are short of ready pods, and whose statuses do not say why. The
// controller may lack the right to read pods, or the CRDs may drop its conditions.
func (a *App) Unexplained() []*v1.Stack {
	var stacks []*v1.Stack
	consider := func(s Stack) {
		status := &s.Status
		// The selector of a unit of several pods finds only one of them, and the controller reads those anyway.
		_, ofSeveralPods := a.Workload(s).(workload.Describer)
		short := min(status.ReadyReplicas, status.UpdatedReplicas) < status.DesiredReplicas
		if short && s.Reported() && !ofSeveralPods && Holding(&status.Observation, v1.ConditionPodTrouble) == nil {
			stacks = append(stacks, s.Stack)
		}
	}
	for _, s := range a.Stacks {
		consider(s)
	}
	for _, arm := range a.Arms {
		consider(Stack{Stack: arm.Stack})
	}
	return stacks
}

// withTrouble adds to a Stack's health what is known of its pods, unless the controller has put it there.
func (a *App) withTrouble(s Stack, health Health) Health {
	found := workload.Diagnosis{PodSummary: a.Troubles[s.UID]}
	if said := Holding(&s.Status.Observation, v1.ConditionPodTrouble); said != nil {
		found.Why = said.Message
	}
	switch {
	case strings.Contains(health.Message, found.Why):
	case health.State == Waiting && (health.Reason == v1.ReasonPodsNotReady || health.Reason == ""):
		health.Message = found.Explain(health.Message)
	case health.Warning == "":
		health.Warning = found.Why
	default:
		health.Warning += "; " + found.Why
	}
	return health
}
