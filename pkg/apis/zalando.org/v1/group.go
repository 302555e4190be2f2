package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Group makes each replica a group of pods: one leader, and workers.
type Group struct {
	// Size is the number of pods in a group, with the leader. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	Size *int32 `json:"size,omitempty"`
	// LeaderTemplate is used whole for the leader, in place of podTemplate.
	// +optional
	LeaderTemplate *corev1.PodTemplateSpec `json:"leaderTemplate,omitempty"`
	// RestartPolicy says what a member's failure does. The default is RecreateGroupOnPodRestart.
	// +optional
	RestartPolicy GroupRestartPolicy `json:"restartPolicy,omitempty"`
	// StartupPolicy says when workers are made. The default is LeaderCreated.
	// +optional
	StartupPolicy GroupStartupPolicy `json:"startupPolicy,omitempty"`
	// SubdomainPolicy says which groups share a headless Service. The default is Shared.
	// +optional
	SubdomainPolicy SubdomainPolicy `json:"subdomainPolicy,omitempty"`
	// ExclusiveTopology is a node label, of whose values each group gets one to itself.
	// +optional
	ExclusiveTopology string `json:"exclusiveTopology,omitempty"`
	// +optional
	SubGroup *SubGroup `json:"subGroup,omitempty"`
	// VolumeClaimTemplates give every pod a claim each, which its replacements use again.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	VolumeClaimTemplates []ClaimTemplate `json:"volumeClaimTemplates,omitempty"`
	// +optional
	PersistentVolumeClaimRetentionPolicy *ClaimRetentionPolicy `json:"persistentVolumeClaimRetentionPolicy,omitempty"`
	// RollingUpdate says how groups are replaced when the Stack itself is edited.
	// +optional
	RollingUpdate *GroupRollingUpdate `json:"rollingUpdate,omitempty"`
	// Gang has a scheduler place all pods of a group, or none.
	// +optional
	Gang *Gang `json:"gang,omitempty"`
}

// Gang gives each group a PodGroup.
//
// +kubebuilder:validation:XValidation:rule="!has(self.queue) || self.provider == 'Volcano'",message="only the provider Volcano has queues: remove queue"
type Gang struct {
	// Provider is the scheduler whose kind of PodGroup is made.
	Provider GangProvider `json:"provider"`
	// Queue is the Volcano queue that the groups wait in. Without it, Volcano chooses.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Queue string `json:"queue,omitempty"`
}

// GangProvider is a scheduler that places gangs.
//
// +kubebuilder:validation:Enum=Kubernetes;Volcano;Coscheduling
type GangProvider string

// The providers of gangs.
const (
	// GangKubernetes is kube-scheduler, from 1.37 and with the feature gate GenericWorkload.
	GangKubernetes GangProvider = "Kubernetes"
	GangVolcano    GangProvider = "Volcano"
	// GangCoscheduling is the plugin of that name from scheduler-plugins.
	GangCoscheduling GangProvider = "Coscheduling"
)

// GroupRestartPolicy says what a member's failure does. The loss of the leader's pod always replaces the group.
//
// +kubebuilder:validation:Enum=RecreateGroupOnPodRestart;RecreateGroupAfterStart;None
type GroupRestartPolicy string

const (
	// RecreateGroupOnPodRestart replaces the group when any container restarts or any member is lost.
	RecreateGroupOnPodRestart GroupRestartPolicy = "RecreateGroupOnPodRestart"
	// RecreateGroupAfterStart does so only once every member has started.
	RecreateGroupAfterStart GroupRestartPolicy = "RecreateGroupAfterStart"
	// RestartNone lets containers restart in place, and replaces a lost worker alone.
	RestartNone GroupRestartPolicy = "None"
)

// GroupStartupPolicy says when workers are made.
//
// +kubebuilder:validation:Enum=LeaderCreated;LeaderReady
type GroupStartupPolicy string

// The startup policies.
const (
	StartupLeaderCreated GroupStartupPolicy = "LeaderCreated"
	StartupLeaderReady   GroupStartupPolicy = "LeaderReady"
)

// SubdomainPolicy says which groups share a headless Service.
//
// +kubebuilder:validation:Enum=Shared;UniquePerReplica
type SubdomainPolicy string

// The subdomain policies.
const (
	SubdomainShared           SubdomainPolicy = "Shared"
	SubdomainUniquePerReplica SubdomainPolicy = "UniquePerReplica"
)

// SubGroup divides each group.
type SubGroup struct {
	// Size must divide the group's size, or that less one.
	// +kubebuilder:validation:Minimum=1
	Size int32 `json:"size"`
	// Type says whether the leader is in a subgroup. The default is LeaderWorker.
	// +optional
	Type SubGroupType `json:"type,omitempty"`
	// ExclusiveTopology is a node label, of whose values each subgroup gets one to itself.
	// +optional
	ExclusiveTopology string `json:"exclusiveTopology,omitempty"`
}

// SubGroupType says whether the leader is in a subgroup.
//
// +kubebuilder:validation:Enum=LeaderWorker;LeaderExcluded
type SubGroupType string

// The types of subgroup.
const (
	SubGroupLeaderWorker   SubGroupType = "LeaderWorker"
	SubGroupLeaderExcluded SubGroupType = "LeaderExcluded"
)

// ClaimTemplate describes a PersistentVolumeClaim. Its name is that of the pods' volume.
type ClaimTemplate struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec corev1.PersistentVolumeClaimSpec `json:"spec"`
}

// ClaimRetentionPolicy says when claims are deleted. A restart or an update never deletes one.
type ClaimRetentionPolicy struct {
	// WhenDeleted is for the deletion of the Stack. The default is Retain.
	// +optional
	WhenDeleted ClaimRetention `json:"whenDeleted,omitempty"`
	// WhenScaled is for groups that are scaled away. The default is Retain.
	// +optional
	WhenScaled ClaimRetention `json:"whenScaled,omitempty"`
}

// ClaimRetention is what becomes of a claim.
//
// +kubebuilder:validation:Enum=Retain;Delete
type ClaimRetention string

// The retentions.
const (
	ClaimRetain ClaimRetention = "Retain"
	ClaimDelete ClaimRetention = "Delete"
)

// GroupRollingUpdate says how groups are replaced in place.
type GroupRollingUpdate struct {
	// MaxUnavailable is a count, or a percentage of the replicas that is rounded down. The default is 1.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^(100|[1-9]?[0-9])%$`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxSurge is a count, or a percentage of the replicas that is rounded up. The default is 0.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^(100|[1-9]?[0-9])%$`
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// Partition is the lowest index that is updated.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Partition int32 `json:"partition,omitempty"`
}

// GroupsStatus is all the progress of a Stack's groups. Each change of it is stored before it is acted on.
type GroupsStatus struct {
	// Replicas is how many groups the Stack is to have, surge aside.
	Replicas int32 `json:"replicas"`
	// ScaledFrom is a higher number that it had, while the groups or claims of that are still to go.
	// +optional
	ScaledFrom int32 `json:"scaledFrom,omitempty"`
	// Selector selects all the pods. It never changes.
	Selector map[string]string `json:"selector"`

	// Spec is what is known of the Stack's spec.
	Spec SpecRecord `json:"spec"`
	// UpdateRevision is the revision that groups are brought to.
	// +optional
	UpdateRevision string `json:"updateRevision,omitempty"`
	// CurrentRevision is the last that all groups ran. Those below the partition start on it.
	// +optional
	CurrentRevision string `json:"currentRevision,omitempty"`

	// Groups has each group that is to exist, by index.
	// +optional
	Groups []GroupStatus `json:"groups,omitempty"`
}

// SpecRecord tells a change of a Stack's replicas, which an autoscaler makes, from any other edit.
type SpecRecord struct {
	// Generation is the one that the other fields describe.
	Generation int64 `json:"generation"`
	// Hash identifies the spec without its replicas, and Since is the generation at which that was first seen.
	Hash  string `json:"hash"`
	Since int64  `json:"since"`
	// Revision is the one that the spec describes.
	Revision string `json:"revision"`
}

// GroupStatus is one group.
type GroupStatus struct {
	Index int32 `json:"index"`
	// Revision is the one that the group runs, or is to run once its old pods are gone.
	Revision string     `json:"revision"`
	Phase    GroupPhase `json:"phase"`
	// Message names a pod that holds the group up, or says since when the group has been queued.
	// +optional
	Message string `json:"message,omitempty"`
	// Surge means that the group exists for an update only.
	// +optional
	Surge bool `json:"surge,omitempty"`

	// Leader is the UID of the present leader, which was first seen at StartedAt.
	// +optional
	Leader types.UID `json:"leader,omitempty"`
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// Restarts counts the times that the group has failed, or has had a pod taken away.
	// +optional
	Restarts int32 `json:"restarts,omitempty"`
	// +optional
	LastRestart *GroupRestart `json:"lastRestart,omitempty"`
}

// GroupPhase is what a group is doing.
type GroupPhase string

// The phases.
const (
	// GroupStarting also covers a group that was ready, and has a member that is not.
	GroupStarting GroupPhase = "Starting"
	// GroupReady means that all members are ready, and that the leader has been in the Service for minReadySeconds.
	GroupReady GroupPhase = "Ready"
	// GroupRestarting means that the group has failed, and has no new leader yet.
	GroupRestarting GroupPhase = "Restarting"
	// GroupQueued means that all pods of a gang exist, and that its scheduler has placed none of them.
	GroupQueued GroupPhase = "Queued"
	// GroupUpdating means that the pods of another revision have yet to go.
	GroupUpdating GroupPhase = "Updating"
)

// GroupRestart is one failure of a group.
type GroupRestart struct {
	At    metav1.Time `json:"at"`
	Cause string      `json:"cause"`
	// Failure says how a member failed by itself. It is empty if one was deleted or evicted, or lost its node.
	// +optional
	Failure string `json:"failure,omitempty"`
	// Leader is the UID of the leader whose group failed.
	Leader types.UID `json:"leader"`
	// InARow counts the failures since the group last ran stably, without evictions. It sets the back-off.
	InARow int32 `json:"inARow"`
	// NextAttempt is the earliest time for a new leader.
	NextAttempt metav1.Time `json:"nextAttempt"`
}

// The further conditions of a Stack of groups. Each is absent until it is first true.
const (
	ConditionAvailable        = "Available"
	ConditionProgressing      = "Progressing"
	ConditionUpdateInProgress = "UpdateInProgress"
)

// Their reasons, and that of a Stack which is stalled by a pod that does not end.
const (
	ReasonAllGroupsReady    Reason = "AllGroupsReady"
	ReasonGroupsProgressing Reason = "GroupsProgressing"
	ReasonGroupsUpdating    Reason = "GroupsUpdating"
	ReasonGroupsQueued      Reason = "GroupsQueued"
	ReasonPodStuck          Reason = "PodStuck"
)

// Labels on the pods and other objects of groups.
const (
	// LabelGroupIndex and LabelMemberIndex count from 0. The leader is member 0. The controller reads no other pods.
	LabelGroupIndex  = "stackset-controller.zalando.org/group-index"
	LabelMemberIndex = "stackset-controller.zalando.org/member-index"
	// LabelServing is "true" on a leader while its whole group is ready. The Stack's traffic Service selects it.
	LabelServing = "stackset-controller.zalando.org/serving"
	// LabelDown is "true" on the pods of a group that does not serve, if the Stack has a disruptionBudget.
	// The budget leaves those pods out, so they hold up no drain of a node.
	LabelDown = "stackset-controller.zalando.org/down"
	// LabelRevision is on pods and ControllerRevisions.
	LabelRevision = "stackset-controller.zalando.org/revision"
	// LabelClaimOf names the Stack whose pods use a claim. Unlike an owner, it outlasts the Stack.
	LabelClaimOf = "stackset-controller.zalando.org/claim-of"
)

// Annotations on the pods of groups.
const (
	// AnnotationLeader is the UID of the leader that a worker was made for.
	AnnotationLeader = "stackset-controller.zalando.org/leader"
	// AnnotationComplete marks a leader whose group has been whole.
	// It holds the restarts of containers that were forgiven until then.
	AnnotationComplete = "stackset-controller.zalando.org/complete"
	// AnnotationServingChanged is when a leader last got or lost LabelServing. It is "pending" until a loss has been seen.
	AnnotationServingChanged = "stackset-controller.zalando.org/serving-changed-at"
)

// AnnotationRecount is on the PodDisruptionBudget of groups while Kubernetes still counts pods that have left it.
// It holds a time, and writing it has them counted again.
const AnnotationRecount = "stackset-controller.zalando.org/recount"
