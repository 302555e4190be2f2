package forecast

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// healthOf takes a StackSet that has an attempt under way.
func healthOf(set *v1.StackSet) *Health {
	percent := release.HealthPercent(set)
	if set.Status.Release.Health == nil || percent == 0 {
		return nil
	}
	limit, _ := release.HealthLimits(set.Status.Release)
	return &Health{MinReadyPercent: percent, LossLimit: limit}
}

// noteProtection tells where a first Stack, a watch or failover will do less than their writer may expect.
func (r *run) noteProtection(m *manifest, set *v1.StackSet) {
	plan := set.Spec.Release
	if plan == nil {
		return
	}
	if summary := view.New(set, nil).Summary().Release; summary != nil && summary.AwaitsFirst {
		r.report.note("%s gets no traffic until its first Stack, %s, is ready", refOf(m.key), summary.Stable)
	}
	healthOff := ptr.Equal(ptr.Deref(plan.Health, v1.Health{}).MinReadyPercent, new(int32(0)))
	if plan.Watch != nil && len(plan.Watch.Analysis) == 0 && healthOff {
		r.report.note("%s has a watch with no analysis, and health.minReadyPercent: 0, so nothing rolls it back",
			refOf(m.key))
	}
	if set.Spec.Failover {
		r.report.note("%s has spec.release, so spec.failover applies only while spec.traffic overrides that", refOf(m.key))
	}
}
