package sizing

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// LongIdle returns a noTrafficSince that is old enough to keep any of a StackSet's idle Stacks scaled down.
func LongIdle(c *model.Container, clock *model.Clock) *metav1.Time {
	ttl := scaledownTTL(c.StackSet)
	if plan := c.StackSet.Spec.Release; plan != nil && plan.KeepPrevious != nil {
		ttl = max(ttl, plan.KeepPrevious.Duration)
	}
	return &metav1.Time{Time: clock.Stored().Add(-max(ttl, c.Drain()) - time.Second)}
}
