package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Observation is the part of a status that follows the kstatus convention.
type Observation struct {
	// ObservedGeneration is the generation that this status describes. It is -1 until a status is written.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions always has Ready. Reconciling, Stalled, Paused and Warning are present while they are true.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// The types of condition. They are untyped, as metav1.Condition wants strings.
const (
	// ConditionReady is true when the object is as its spec asks.
	ConditionReady = "Ready"
	// ConditionReconciling is true while the controller waits for something that needs nobody's help.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true while something needs a person.
	ConditionStalled = "Stalled"
	// ConditionPaused is true while a release waits for a person.
	ConditionPaused = "Paused"
	// ConditionWarning is true while something deserves a look but holds nothing up.
	ConditionWarning = "Warning"
	// ConditionWeightsRefused is true, beside Stalled, while the API server refuses to change a route's weights.
	ConditionWeightsRefused = "WeightsRefused"
	// ConditionPodTrouble is true, on a Stack, while it is known why some of its pods are not ready.
	ConditionPodTrouble = "PodTrouble"
)

// Reason is the machine-readable cause in a condition.
type Reason string

// Reasons of a true Ready condition.
const (
	ReasonReady      Reason = "Ready"
	ReasonScaledDown Reason = "ScaledDown"
)

// Reasons of the PodTrouble condition.
const (
	ReasonPodFailed  Reason = "PodFailed"
	ReasonPodBlocked Reason = "PodBlocked"
	ReasonPodSlow    Reason = "PodSlow"
	ReasonPodEvicted Reason = "PodEvicted"
	ReasonPodQueued  Reason = "PodQueued"
)

// Reasons of the Reconciling condition.
const (
	ReasonPodsNotReady        Reason = "PodsNotReady"
	ReasonObjectsPending      Reason = "ObjectsPending"
	ReasonStackNotReady       Reason = "StackNotReady"
	ReasonTrafficWaiting      Reason = "TrafficWaiting"
	ReasonTrafficSwitching    Reason = "TrafficSwitching"
	ReasonWriteFailed         Reason = "WriteFailed"
	ReasonRouteUnacknowledged Reason = "RouteUnacknowledged"
)

// Reasons of the Stalled condition.
const (
	ReasonInvalidSpec          Reason = "InvalidSpec"
	ReasonInvalidWeights       Reason = "InvalidWeights"
	ReasonUnknownStack         Reason = "UnknownStack"
	ReasonNameTaken            Reason = "NameTaken"
	ReasonNotRoutable          Reason = "NotRoutable"
	ReasonFeatureOff           Reason = "FeatureOff"
	ReasonConfigurationMissing Reason = "ConfigurationMissing"
	ReasonWriteRefused         Reason = "WriteRefused"
	ReasonUnreadable           Reason = "Unreadable"
	ReasonLimitExceeded        Reason = "LimitExceeded"
	ReasonStackStalled         Reason = "StackStalled"
	ReasonRouteRejected        Reason = "RouteRejected"
)

// Reasons of the Warning condition. SizeLimited is also that of Stalled, for a serving Stack with 0 replicas.
const (
	ReasonTemplateIgnored      Reason = "TemplateIgnored"
	ReasonWeightsKept          Reason = "WeightsKept"
	ReasonWeightsUnused        Reason = "WeightsUnused"
	ReasonRoutesDiffer         Reason = "RoutesDiffer"
	ReasonHostClash            Reason = "HostClash"
	ReasonBudgetClash          Reason = "BudgetClash"
	ReasonRoutesRepaired       Reason = "RoutesRepaired"
	ReasonDrifted              Reason = "Drifted"
	ReasonSizeLimited          Reason = "SizeLimited"
	ReasonConfigurationIgnored Reason = "ConfigurationIgnored"
	ReasonConversionHeld       Reason = "ConversionHeld"
	ReasonCapacityShort        Reason = "CapacityShort"
	ReasonFailedOver           Reason = "FailedOver"
)
