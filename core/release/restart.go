package release

import v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"

// WouldLoseHealth reports whether a Stack is on trial, and would count as unhealthy with so few of its units ready.
func WouldLoseHealth(set *v1.StackSet, stack string, ready, size int32) bool {
	status := set.Status.Release
	onTrial := status != nil && status.Candidate == stack && status.Health != nil && StateOf(status).Advancing()
	return onTrial && !hasShare(ready, size, healthPercent(set, status.Plan))
}
