package model

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// KindPod is the kind of pods. Only those that a workload makes by itself are cached.
const KindPod Kind = "Pod"

// The verbs with which a Right lets the controller read pods that it does not cache.
const (
	VerbGet  Verb = "get"
	VerbList Verb = "list"
)

// Inspection declares the right with which the controller finds out why pods are not ready. It also works without.
func Inspection() Feature { return Feature{Rights: []Right{{Kind: KindPod, Verbs: []Verb{VerbList}}}} }

// Trouble is what is the matter with a pod. A higher value says more about why a Stack is short of ready units.
type Trouble int

const (
	// NoTrouble is that of a ready pod.
	NoTrouble Trouble = iota
	// PodStarting is that of a young pod which has never been ready, and has not failed.
	PodStarting
	// PodRemoved is that of a pod which was deleted or evicted, or whose node is lost.
	PodRemoved
	// PodSlow is PodStarting for so long that it is worth saying at which stage.
	PodSlow
	// PodQueued is that of a pod whose gang waits for its scheduler.
	PodQueued
	// PodBlocked is that of a pod which the cluster refuses, or has no place for.
	PodBlocked
	// PodFailed is that of a pod which has crashed, has turned unready or cannot start.
	PodFailed
)

// Reason returns that of the condition PodTrouble. It is empty for a trouble that is not told.
func (t Trouble) Reason() v1.Reason {
	switch t {
	case PodRemoved:
		return v1.ReasonPodEvicted
	case PodSlow:
		return v1.ReasonPodSlow
	case PodQueued:
		return v1.ReasonPodQueued
	case PodBlocked:
		return v1.ReasonPodBlocked
	case PodFailed:
		return v1.ReasonPodFailed
	default:
		return ""
	}
}

// PodSummary is the gravest trouble among some pods.
type PodSummary struct {
	Trouble Trouble
	// Why is a clause of plain text, and may be empty. It stays the same while the cause does, whichever pod has it.
	Why string
}

// Or returns the graver of two summaries. Equals are ordered by their text, so the order of the pods does not matter.
func (s PodSummary) Or(other PodSummary) PodSummary {
	graver := cmp.Or(
		cmp.Compare(other.Trouble, s.Trouble), TrueFirst(s.Why != "", other.Why != ""), cmp.Compare(s.Why, other.Why),
	)
	if graver > 0 {
		return other
	}
	return s
}

// PodQuery asks the controller to keep an eye on the pods of a Stack. It is answered by PodReports.
type PodQuery struct {
	Stack    types.UID
	Selector string
	// Ready and Replicas are the workload's counts. When they change, the pods are worth another look.
	Ready, Replicas int32
	// Urgent means that the Stack is on record as having lost its health, and that a verdict waits for the answer.
	Urgent bool
}

// PodReport is the latest answer to the queries about one Stack.
type PodReport struct {
	Stack types.UID
	PodSummary
	// Unread means that the pods could not be listed, or not all of them, and that the summary is empty.
	Unread bool
	// SinceLoss means that the pods were listed after the loss that now stands was recorded. They are then
	// no older than the counts that showed the loss. No other report may decide whether a loss counts.
	SinceLoss bool
}

// PodReports is what the process has found out about the pods of a container's Stacks.
type PodReports struct {
	// Expected means that queries will be answered. It is false for a process that may not list pods.
	Expected bool
	Items    []PodReport
}

// Of returns the report on a Stack, if there is one.
func (r *PodReports) Of(stack types.UID) (PodReport, bool) {
	if at := slices.IndexFunc(r.Items, func(report PodReport) bool { return report.Stack == stack }); at >= 0 {
		return r.Items[at], true
	}
	return PodReport{}, false
}
