package job

import (
	batchv1 "k8s.io/api/batch/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Kind is the kind of a Job.
const Kind model.Kind = "Job"

const topic change.Topic = "Job"

// Feature declares the kind Job. Only the Jobs of experiments are read, and their specs are not kept.
func (Provider) Feature() model.Feature {
	return model.Feature{Kinds: []model.KindInfo{{
		Kind:               Kind,
		Version:            batchv1.SchemeGroupVersion,
		Plural:             "jobs",
		New:                func() model.Object { return &batchv1.Job{} },
		Writes:             model.AllWrites(),
		Flag:               model.FlagAnalysis,
		Needs:              model.KindExperiment,
		Shrink:             model.Shrinker(func(job *batchv1.Job) { job.Spec = batchv1.JobSpec{} }),
		Selector:           v1.LabelExperiment,
		OwnedByExperiments: true,
	}}}
}
