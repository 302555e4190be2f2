package job

import (
	"cmp"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/apirules"
)

// checkSpec refuses a spec for which the API server would refuse the Job or its pods.
func checkSpec(spec *batchv1.JobSpec) error {
	restart, mode := spec.Template.Spec.RestartPolicy, ptr.Deref(spec.CompletionMode, "")
	indexed := mode == batchv1.IndexedCompletion
	return cmp.Or(
		apirules.PodTemplate("job.template", &spec.Template),
		apirules.OneOf("job.template.spec.restartPolicy", restart, corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure),
		apirules.Refuse(spec.PodFailurePolicy != nil && restart == corev1.RestartPolicyOnFailure, "job.podFailurePolicy",
			"needs the restartPolicy Never: set that, or remove it"),
		apirules.AtLeast("job.backoffLimit", spec.BackoffLimit, 0),
		apirules.AtLeast("job.parallelism", spec.Parallelism, 0),
		apirules.AtLeast("job.completions", spec.Completions, 0),
		apirules.OneOf("job.completionMode", mode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion),
		// The API server gives completions a default only if parallelism is missing too.
		apirules.Refuse(indexed && spec.Completions == nil && spec.Parallelism != nil, "job.completions",
			"is missing, but completionMode is Indexed: add it"),
		apirules.Refuse(!indexed && spec.BackoffLimitPerIndex != nil, "job.backoffLimitPerIndex",
			"needs the completionMode Indexed: set that, or remove it"),
		apirules.Refuse(spec.Selector != nil && len(spec.Selector.MatchLabels) > 0 && !ptr.Deref(spec.ManualSelector, false),
			"job.selector", "is the API server's to set: remove it"),
	)
}
