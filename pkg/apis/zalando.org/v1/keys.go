package v1

// Labels on Stacks, their objects and their pods.
const (
	// LabelStackSet and LabelStackVersion together select the pods of a Stack.
	LabelStackSet     = "stackset"
	LabelStackVersion = "stack-version"
	// LabelExperiment is on the Jobs of a StackExperiment, and holds its UID. The controller reads no other Jobs.
	LabelExperiment = "stackset-controller.zalando.org/experiment"
	// LabelBehindService is on the pods that spec.service selects while it splits its connections between Stacks.
	LabelBehindService = "stackset-controller.zalando.org/behind-service"
	// LabelApplication names the application in metrics and in PlatformCredentialsSets.
	LabelApplication = "application"
)

// Annotations that users put on a StackSet.
const (
	// AnnotationController gives the StackSet to the controller with that --controller-id.
	AnnotationController = "stackset-controller.zalando.org/controller"
	// AnnotationPrescale turns prescaling on by its presence.
	AnnotationPrescale = "alpha.stackset-controller.zalando.org/prescale-stacks"
	// AnnotationPrescaleResetDelay is how long prescaling outlasts a switch, as a Go duration.
	AnnotationPrescaleResetDelay = "alpha.stackset-controller.zalando.org/reset-hpa-min-replicas-delay"
	// AnnotationForward makes new Stacks forward their traffic to another cluster.
	AnnotationForward = "zalando.org/forward-backend"
	// AnnotationLostStacks lists, with commas between, the Stacks that a restored StackSet is not to wait for.
	AnnotationLostStacks = "stackset-controller.zalando.org/lost-stacks"
	// AnnotationTrafficSegments picks the routing mode: "true" for segments, or "central".
	AnnotationTrafficSegments = "stackset-controller.zalando.org/use-traffic-segments"
)

// AnnotationCommand on a Stack tells its StackSet's release what to do, as in "approve attempt=3 step=2".
const AnnotationCommand = "stackset-controller.zalando.org/command"

// AnnotationAdoptBy on a Service lets the StackSet that it names take the Service over as its spec.service.
const AnnotationAdoptBy = "stackset-controller.zalando.org/adopt-by"

// Annotations that the controller writes.
const (
	// AnnotationStackGeneration is the generation of the Stack that an object was made from.
	AnnotationStackGeneration = "stackset-controller.zalando.org/stack-generation"
	// AnnotationManagedKeys lists the labels and annotations of an object that are the controller's.
	AnnotationManagedKeys = "stackset-controller.zalando.org/managed-keys"
	// AnnotationTemplateHash identifies the template that a Stack was made from.
	AnnotationTemplateHash = "stackset-controller.zalando.org/template-hash"
	// AnnotationTemplateVersion is the template's version, on a Stack whose own has a hash added.
	AnnotationTemplateVersion = "stackset-controller.zalando.org/template-version"
	// AnnotationFrozenHash identifies the routing, labels and forwarding that a Stack was given by its StackSet.
	AnnotationFrozenHash = "stackset-controller.zalando.org/frozen-hash"
	// AnnotationResizedAlone marks a Stack whose sizes an edit of the template changed while another Stack served.
	AnnotationResizedAlone = "stackset-controller.zalando.org/resized-alone"
	// AnnotationArm is the name of the arm that a Stack runs for its StackExperiment.
	AnnotationArm = "stackset-controller.zalando.org/arm"
	// AnnotationSpecHash identifies the spec that a release gave a StackExperiment.
	AnnotationSpecHash = "stackset-controller.zalando.org/spec-hash"
	// AnnotationSegmentChanged is when a segment was last moved.
	AnnotationSegmentChanged = "stackset-controller.zalando.org/segment-changed-at"
	// AnnotationManagedFields lists the fields of an Ingress's spec, beside its rules, that the controller has set.
	AnnotationManagedFields = "stackset-controller.zalando.org/managed-fields"
	// AnnotationOverlay on a Stack holds the routing that it has taken from its StackSet, in place of its own.
	AnnotationOverlay = "stackset-controller.zalando.org/route-overlay"
	// AnnotationOverlayHash identifies the routing that a route was made from, if that is not in its Stack's spec.
	AnnotationOverlayHash = "stackset-controller.zalando.org/route-overlay-hash"
	// AnnotationUpdated is when a central Ingress or RouteGroup was last written.
	AnnotationUpdated = "stackset-controller.zalando.org/updated-timestamp"
	// AnnotationAcknowledged is the generation of an HTTPRoute that all its gateways have accepted,
	// and when that was seen.
	AnnotationAcknowledged = "stackset-controller.zalando.org/acknowledged"
	// AnnotationAcknowledgeAfter is the acknowledgeAfterSeconds of the block that an HTTPRoute was made from.
	AnnotationAcknowledgeAfter = "stackset-controller.zalando.org/acknowledge-after"
	// AnnotationAwaited is the generation of an HTTPRoute whose timed acknowledgement is awaited, and since when.
	AnnotationAwaited = "stackset-controller.zalando.org/awaited"
	// AnnotationEarlierBackends lists the Services that a gateway may reach until it has acknowledged an HTTPRoute.
	AnnotationEarlierBackends = "stackset-controller.zalando.org/earlier-backends"
	// AnnotationRouteHash identifies the block that an HTTPRoute was made from.
	AnnotationRouteHash = "stackset-controller.zalando.org/route-hash"
	// AnnotationTrial identifies the match and mirror in an HTTPRoute.
	AnnotationTrial = "stackset-controller.zalando.org/trial"
	// AnnotationPodsToDelete lists the names in a Stack's podsToDelete that its CloneSet is not to be given again.
	AnnotationPodsToDelete = "stackset-controller.zalando.org/pods-to-delete"
	// AnnotationReleaseRecord on a StackSet names its stable, candidate and failed Stacks, for a restore from a backup.
	AnnotationReleaseRecord = "stackset-controller.zalando.org/release-record"
	// AnnotationSharedService marks the Service of spec.service, and names its StackSet.
	AnnotationSharedService = "stackset-controller.zalando.org/shared-service"
	// AnnotationWeights holds the weights that such a Service was given.
	AnnotationWeights = "stackset-controller.zalando.org/weights"
	// AnnotationPodsLabelled on such a Service says that pods may have LabelBehindService.
	AnnotationPodsLabelled = "stackset-controller.zalando.org/pods-labelled"
	// AnnotationLabelledAt is when a pod was given LabelBehindService.
	AnnotationLabelledAt = "stackset-controller.zalando.org/labelled-at"
	// AnnotationBorrowed records what an object of the user's was like before the controller changed it.
	AnnotationBorrowed = "stackset-controller.zalando.org/borrowed"
	// AnnotationFence is written to make an unanswered write conflict, should it arrive late.
	AnnotationFence = "stackset-controller.zalando.org/fence"
)
