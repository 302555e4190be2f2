package view

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Summary is all that is shown of a StackSet. Its text is fit for a terminal.
// Scripts read its JSON form, which docs/reference/cli.md describes: fields are only ever added.
type Summary struct {
	Name      string      `json:"name"`
	Namespace string      `json:"namespace"`
	Version   string      `json:"version"`
	Created   metav1.Time `json:"created"`
	Health
	// Workload is that of spec.workloadRef, as in "Deployment/shop".
	Workload string `json:"workload,omitempty"`
	// Inferred means that the status has no conditions, so that Health comes from counts and weights.
	Inferred bool           `json:"inferred,omitempty"`
	Stacks   []StackSummary `json:"stacks"`
	Arms     []ArmSummary   `json:"arms,omitempty"`
	// Release is nil until the controller has acted on spec.release.
	Release *ReleaseSummary `json:"release,omitempty"`
	// PodsUnread says why groups are shown without their members.
	PodsUnread string `json:"podsUnread,omitempty"`
}

// StackSummary is all that is shown of a Stack.
type StackSummary struct {
	Name            string    `json:"name"`
	Version         string    `json:"version"`
	DesiredWeight   v1.Weight `json:"desiredWeight"`
	ActualWeight    v1.Weight `json:"actualWeight"`
	DesiredReplicas int32     `json:"desiredReplicas"`
	ReadyReplicas   int32     `json:"readyReplicas"`
	// PodShare is the true share, where that follows from pod counts and is not the actual weight.
	PodShare *v1.Weight             `json:"podShare,omitempty"`
	Unit     Unit                   `json:"unit,omitempty"`
	Units    []workload.UnitSummary `json:"groups,omitempty"`
	Health
}

// Gains reports whether the Stack is to get more traffic than it has.
func (s StackSummary) Gains() bool { return s.DesiredWeight > s.ActualWeight }

// Health is how an object is doing, and why.
type Health struct {
	State State `json:"state"`
	// Reason is that of the condition behind the state, if there is one.
	Reason  v1.Reason `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Warning string    `json:"warning,omitempty"`
}

// State sums an object up in one word.
type State string

// The states.
const (
	Ready    State = "Ready"
	Waiting  State = "Waiting"
	Paused   State = "Paused"
	Stalled  State = "Stalled"
	Idle     State = "Idle"
	Deleting State = "Deleting"
)

// Summary sums the application up.
func (a *App) Summary() Summary {
	summary := Summary{
		Name:       plain(a.Set.Name),
		Namespace:  plain(a.Set.Namespace),
		Created:    a.Set.CreationTimestamp,
		Inferred:   len(a.Set.Status.Conditions) == 0 && a.Set.Status.Stacks > 0,
		Stacks:     make([]StackSummary, len(a.Stacks)),
		Arms:       a.armSummaries(),
		PodsUnread: plain(a.Pods.Problem),
	}
	if a.hasVersion() {
		summary.Version = plain(template.Version(a.Set))
	}
	if a.Set.Spec.WorkloadRef != nil {
		summary.Workload = plain(model.WorkloadText(model.ReferenceOf(a.Set)))
	}
	desired, actual := a.Desired(), a.Actual()
	for i, s := range a.Stacks {
		summary.Stacks[i] = a.stackSummary(s, desired[i], actual[i])
	}
	summary.Health = a.health(summary.Stacks).plain()
	summary.Release = a.releaseSummary(summary.Stacks)
	return summary
}

func (a *App) stackSummary(s Stack, desired, actual traffic.Weight) StackSummary {
	return StackSummary{
		Name:            plain(s.Name),
		Version:         plain(a.Version(s.Name)),
		DesiredWeight:   desired.AsPercent(),
		ActualWeight:    actual.AsPercent(),
		DesiredReplicas: s.Status.DesiredReplicas,
		ReadyReplicas:   s.Status.ReadyReplicas,
		PodShare:        a.podShare(s, actual),
		Unit:            a.unitOf(s),
		Units:           a.unitSummaries(s),
		Health:          a.withTrouble(s, a.stackHealth(s, desired > actual)).plain(),
	}
}

func (a *App) podShare(s Stack, actual traffic.Weight) *v1.Weight {
	var share v1.Weight
	shares := a.Set.Status.Shares
	if at := slices.IndexFunc(shares, func(entry v1.PodShare) bool { return entry.StackName == s.Name }); at >= 0 {
		share = shares[at].Share
	}
	if shares == nil || traffic.FromPercent(share) == actual {
		return nil
	}
	return &share
}

func (h Health) plain() Health {
	h.Reason, h.Message, h.Warning = plain(h.Reason), plain(h.Message), plain(h.Warning)
	return h
}
