package v1

// AnnotationRestartedAt on a Stack holds a time in the form of RFC 3339. Each new one has the Stack's pods replaced.
const AnnotationRestartedAt = "stackset-controller.zalando.org/restarted-at"

// ConditionRestarted is true on a Stack whose workload has been given a restart. Its message is the time of that.
const ConditionRestarted = "Restarted"

// ReasonRestartAsked is the reason of that condition.
const ReasonRestartAsked Reason = "RestartAsked"
