package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Release says how each new Stack takes over from the one that serves.
type Release struct {
	// Steps are gone through in order. After the last, the candidate takes all traffic.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Steps []Step `json:"steps,omitempty"`
	// Analysis runs beside all steps, from when the first is routed.
	// +optional
	// +kubebuilder:validation:MaxItems=10
	Analysis []AnalysisRef `json:"analysis,omitempty"`
	// Autoscaling says what autoscalers may do during a release. The default is Floor.
	// +optional
	Autoscaling Autoscaling `json:"autoscaling,omitempty"`
	// StepDeadline is how long a step may take to be ready and routed before the release aborts. The default is 10m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	StepDeadline *metav1.Duration `json:"stepDeadline,omitempty"`
	// KeepPrevious is how long the replaced Stack keeps its pods. The default is the scale-down TTL.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	KeepPrevious *metav1.Duration `json:"keepPrevious,omitempty"`
	// MaxSurge is how far all Stacks together may exceed the stable one's size: a count or a percentage.
	// It may be 0 beside MaxUnavailable.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,3}%$|^0%$`
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// MaxUnavailable is how many fewer units than that size may carry all traffic, to make room under MaxSurge:
	// a count, or a percentage that is rounded down.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^(100|[1-9]?[0-9])%$`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// Health says when a candidate or an arm has too few ready units to keep its traffic.
	// +optional
	Health *Health `json:"health,omitempty"`
	// Watch keeps the previous Stack after the promotion, and returns to it if the new one fails.
	// +optional
	Watch *Watch `json:"watch,omitempty"`
	// Split makes each weight a share of the pods, for workers that take no requests.
	// +optional
	Split Split `json:"split,omitempty"`
	// Sticky keeps each browser on one version while the steps share the traffic.
	// +optional
	Sticky *Sticky `json:"sticky,omitempty"`
}

// Sticky describes the cookie that keeps a browser on one version.
type Sticky struct {
	// Cookie is its name. The default is the StackSet's name with -version added.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	Cookie string `json:"cookie,omitempty"`
	// MaxAge is how long a browser keeps it. The default is 1h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	MaxAge *metav1.Duration `json:"maxAge,omitempty"`
}

// Autoscaling says what autoscalers may do during a release.
//
// +kubebuilder:validation:Enum=Floor;Hold
type Autoscaling string

const (
	// AutoscalingFloor makes the release's sizes minimums.
	AutoscalingFloor Autoscaling = "Floor"
	// AutoscalingHold pins both Stacks to the release's sizes.
	AutoscalingHold Autoscaling = "Hold"
)

// Step is a state for the candidate to reach: scaled, ready, routed, judged, waited for, approved.
type Step struct {
	// Replicas is the candidate's size: a count, or a percentage of the stable Stack's.
	// The default is what the weight needs, and no less than in the step before.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,3}%$`
	Replicas *intstr.IntOrString `json:"replicas,omitempty"`
	// Weight is the candidate's percentage of the traffic. The default is that of the step before.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Weight *Weight `json:"weight,omitempty"`
	// Match sends the requests that fit any one item to the candidate, for this step.
	// +optional
	// +kubebuilder:validation:MaxItems=10
	Match []Match `json:"match,omitempty"`
	// Mirror is the percentage of the stable Stack's requests that are copied to the candidate, for this step.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Mirror Weight `json:"mirror,omitempty"`
	// Analysis runs once the step is routed, and must pass.
	// +optional
	// +kubebuilder:validation:MaxItems=5
	Analysis []AnalysisRef `json:"analysis,omitempty"`
	// Experiment runs then too, together with Analysis.
	// +optional
	Experiment *StepExperiment `json:"experiment,omitempty"`
	// Wait is how long the step lasts once it is routed and judged.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Wait *metav1.Duration `json:"wait,omitempty"`
	// Approve makes the step last until somebody approves it.
	// +optional
	Approve bool `json:"approve,omitempty"`
	// Deadline replaces the release's stepDeadline.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	Deadline *metav1.Duration `json:"deadline,omitempty"`
}

// Match is the requests that have all of some headers and cookies.
type Match struct {
	// +optional
	// +kubebuilder:validation:MaxItems=10
	Headers []ValueMatch `json:"headers,omitempty"`
	// +optional
	// +kubebuilder:validation:MaxItems=10
	Cookies []ValueMatch `json:"cookies,omitempty"`
}

// ValueMatch tests one header or cookie. Set either Value or Regex.
type ValueMatch struct {
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// Value must be the whole value.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Value string `json:"value,omitempty"`
	// Regex is an RE2 pattern that must be found in the value.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Regex string `json:"regex,omitempty"`
}

// Phase is what a StackSet's release is doing.
type Phase string

// The phases.
const (
	// PhaseStable means that the version in the spec serves, and nothing is under way.
	PhaseStable Phase = "Stable"
	// PhasePending means that the release of the version in the spec cannot start yet.
	PhasePending     Phase = "Pending"
	PhaseProgressing Phase = "Progressing"
	// PhasePaused means that the release waits for a person.
	PhasePaused      Phase = "Paused"
	PhasePromoting   Phase = "Promoting"
	PhaseRollingBack Phase = "RollingBack"
	// PhaseWatching means that the candidate has all traffic, and is rolled back if it fails before its watch ends.
	PhaseWatching Phase = "Watching"
	// PhaseSettling means that the new Stack is stable, and keeps the release's size until all its pods are ready.
	PhaseSettling Phase = "Settling"
	PhaseAborting Phase = "Aborting"
	// PhaseAborted and PhaseRolledBack mean that the version in the spec has failed, and another serves.
	PhaseAborted    Phase = "Aborted"
	PhaseRolledBack Phase = "RolledBack"
)

// ReleaseStatus is all the progress of a StackSet's releases. Each change of it is stored before it is acted on.
type ReleaseStatus struct {
	Phase Phase `json:"phase"`
	// Reason says why the release is in its phase.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Stable is the Stack that traffic returns to.
	// +optional
	Stable string `json:"stable,omitempty"`
	// Candidate is the Stack that is being released, or whose release was aborted.
	// +optional
	Candidate string `json:"candidate,omitempty"`
	// Target is the Stack that the spec names.
	// +optional
	Target string `json:"target,omitempty"`
	// Attempt counts the releases, retries and rollbacks of this StackSet.
	// +optional
	Attempt int32 `json:"attempt"`
	// Step counts from 1. The one after the plan's last is the promotion, and the one after that the watch.
	// +optional
	Step int32 `json:"step"`
	// BaseReplicas is the size that serves all traffic, to which percentages refer. It grows with the load.
	// +optional
	BaseReplicas int32 `json:"baseReplicas,omitempty"`
	// Plan is spec.release as it was at the start. It is set while an attempt is under way.
	// +optional
	Plan *Release `json:"plan,omitempty"`

	// Pending means that the Target's release has yet to start.
	// +optional
	Pending bool `json:"pending,omitempty"`
	// Rollback means that the attempt returns to an earlier stable Stack.
	// +optional
	Rollback bool `json:"rollback,omitempty"`
	// Held is why the step may not be left until the release is resumed.
	// +optional
	Held Reason `json:"held,omitempty"`
	// Restored is what the candidate is paused at after a restore from a backup.
	// +optional
	Restored *RestoredStatus `json:"restored,omitempty"`
	// Overridden means that spec.traffic sets the weights until the release is resumed.
	// +optional
	Overridden bool `json:"overridden,omitempty"`
	// Forced means that an abort or a rollback moves all traffic, however few units are ready to take it.
	// +optional
	Forced bool `json:"forced,omitempty"`
	// Parking is set from when spec.replicas is 0 until the candidate has been ready again.
	// +optional
	Parking Parking `json:"parking,omitempty"`
	// Health is the attempt's record of its Stacks' health. An attempt without it only warns of an unhealthy Stack.
	// +optional
	Health *HealthStatus `json:"health,omitempty"`

	// StepStartedAt starts the step's deadline, and StepMet ends it for good.
	// +optional
	StepStartedAt *metav1.Time `json:"stepStartedAt,omitempty"`
	// +optional
	StepMet bool `json:"stepMet,omitempty"`
	// StepRoutedAt starts the step's wait.
	// +optional
	StepRoutedAt *metav1.Time `json:"stepRoutedAt,omitempty"`
	// +optional
	StepApproved bool `json:"stepApproved,omitempty"`
	// WaitingSince starts the time after which a wait that cannot abort is reported as stalled.
	// +optional
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`

	// StepRun is the experiment of the step, and BackgroundRun that of the plan's own analysis.
	// +optional
	StepRun *Run `json:"stepRun,omitempty"`
	// +optional
	BackgroundRun *Run `json:"backgroundRun,omitempty"`
	// BackgroundUntil is the planned end of the BackgroundRun. It is set once the steps are done.
	// +optional
	BackgroundUntil *metav1.Time `json:"backgroundUntil,omitempty"`
	// Reruns counts the experiments of this attempt that needed another name, as they ran again or the name was taken.
	// +optional
	Reruns int32 `json:"reruns,omitempty"`

	// PlanHash and TrafficHash identify spec.release and spec.traffic as they were last seen.
	// +optional
	PlanHash string `json:"planHash,omitempty"`
	// +optional
	TrafficHash string `json:"trafficHash,omitempty"`
	// WeightsHash identifies the actual weights, and WeightsSince is when they were first seen.
	// Where a Stack shrinks with its weight, they start the drain time.
	// +optional
	WeightsHash string `json:"weightsHash,omitempty"`
	// +optional
	WeightsSince *metav1.Time `json:"weightsSince,omitempty"`

	// History has the Stacks that took part in a release, and the last few that are gone, oldest attempt first.
	// +optional
	History []ReleaseRecord `json:"history,omitempty"`
}

// RestoredStatus is what the routes sent a candidate when its StackSet was restored.
type RestoredStatus struct {
	// Weight is its percentage of the traffic.
	Weight Weight `json:"weight"`
	// Routed means that the routes were those of the step, so that its match and mirror stay.
	// +optional
	Routed bool `json:"routed,omitempty"`
}

// Run is a release's record of one of its StackExperiments.
type Run struct {
	// Experiment is the name, which is stored before the object is made.
	Experiment string `json:"experiment"`
	// UID is set once the object is known to be the release's own.
	// +optional
	UID types.UID `json:"uid,omitempty"`
	// Phase is Pending, Running or the verdict.
	Phase Verdict `json:"phase"`
	// Since is when the phase was first seen.
	Since metav1.Time `json:"since"`
	// Message says why the run did not pass.
	// +optional
	Message string `json:"message,omitempty"`
	// Overridden means that somebody has approved a run that did not pass.
	// +optional
	Overridden bool `json:"overridden,omitempty"`
}

// Outcome is what became of a Stack's release.
type Outcome string

// The outcomes.
const (
	OutcomeProgressing Outcome = "Progressing"
	OutcomeStable      Outcome = "Stable"
	// OutcomeReplaced means that the Stack was stable until another took over.
	OutcomeReplaced   Outcome = "Replaced"
	OutcomeAborted    Outcome = "Aborted"
	OutcomeRolledBack Outcome = "RolledBack"
)

// ReleaseResult is the last attempt to release one Stack.
type ReleaseResult struct {
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// +optional
	Attempt int32 `json:"attempt,omitempty"`
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}

// ReleaseRecord is what a StackSet's releases know about one Stack.
type ReleaseRecord struct {
	Stack string    `json:"stack"`
	UID   types.UID `json:"uid"`

	ReleaseResult `json:",inline"`
	// WasStable means that returning to the Stack is a rollback.
	// +optional
	WasStable bool `json:"wasStable,omitempty"`
	// NeverReady means that the Stack is the StackSet's first, and has not been ready yet.
	// +optional
	NeverReady bool `json:"neverReady,omitempty"`
	// Command is the value of the Stack's command annotation that was last dealt with.
	// +optional
	Command string `json:"command,omitempty"`
	// CommandRefusal says why that command had no effect. It is empty if the command was carried out.
	// +optional
	CommandRefusal string `json:"commandRefusal,omitempty"`
}

// Reasons of a release's phase, of its outcomes, and of the conditions that report them.
const (
	ReasonReleasePending   Reason = "ReleasePending"
	ReasonScaling          Reason = "Scaling"
	ReasonWaiting          Reason = "Waiting"
	ReasonAwaitingApproval Reason = "AwaitingApproval"
	ReasonPausedByCommand  Reason = "PausedByCommand"
	ReasonPlanChanged      Reason = "PlanChanged"
	ReasonOverridden       Reason = "Overridden"
	ReasonSettling         Reason = "Settling"
	ReasonOverdue          Reason = "Overdue"

	ReasonPromoted         Reason = "Promoted"
	ReasonServing          Reason = "Serving"
	ReasonRolledBack       Reason = "RolledBack"
	ReasonDeadlineExceeded Reason = "DeadlineExceeded"
	ReasonAbortedByCommand Reason = "AbortedByCommand"
	ReasonCandidateDeleted Reason = "CandidateDeleted"
	ReasonSuperseded       Reason = "Superseded"
	ReasonUnhealthy        Reason = "Unhealthy"
	ReasonNeverReady       Reason = "NeverReady"
	ReasonRestoring        Reason = "Restoring"
	ReasonRestored         Reason = "Restored"
	ReasonStrayRoute       Reason = "StrayRoute"
	ReasonWatching         Reason = "Watching"
)
