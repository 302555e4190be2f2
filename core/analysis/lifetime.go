package analysis

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Lifetime says what, other than its metrics, ends a run. With the zero value, only the metrics do.
type Lifetime struct {
	Duration *metav1.Duration
	// Background means that the run lasts for as long as the steps of a release do.
	Background bool
}

// Limited reports whether something other than its metrics ends the run.
func (l Lifetime) Limited() bool { return l.Duration != nil || l.Background }

// Ends reports whether a run comes to an end without being stopped.
func (l Lifetime) Ends(analyses []v1.FrozenAnalysis) bool {
	for i := range analyses {
		for j := range analyses[i].Metrics {
			if l.awaits(&analyses[i].AnalysisRef, &analyses[i].Metrics[j]) {
				return true
			}
		}
	}
	return l.Limited()
}

// awaits reports whether a run lasts until a metric has ended by itself. A streak of
// successes may never come, so it is waited for only if nothing else would end the run.
func (l Lifetime) awaits(ref *v1.AnalysisRef, spec *v1.AnalysisMetric) bool {
	if !ptr.Deref(ref.RequiredForCompletion, true) {
		return false
	}
	return spec.Count > 0 || spec.ConsecutiveSuccessLimit > 0 && !l.Limited()
}

func durationOr(duration *metav1.Duration, fallback time.Duration) time.Duration {
	if duration == nil {
		return fallback
	}
	return duration.Duration
}
