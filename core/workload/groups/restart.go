package groups

import (
	"strings"

	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The time of a restart is part of a revision, so a new one makes a rolling update.
// The status keeps it after the hash of the spec, where a CRD that is older than the controller prunes nothing.
const restartMark = "@"

func joinRestart(hash, restartedAt string) string {
	if restartedAt == "" {
		return hash
	}
	return hash + restartMark + restartedAt
}

// splitRestart returns the hash of the spec that a record was made from, and the time of its restart, if any.
func splitRestart(record *v1.SpecRecord) (hash, restartedAt string) {
	hash, restartedAt, _ = strings.Cut(record.Hash, restartMark)
	return hash, restartedAt
}

// Replacement implements workload.Workload.
func (Workload) Replacement(application *v1.Application, size int32) workload.Replacement {
	bounds := boundsOf(application, size)
	return workload.Replacement{
		Field: "group.rollingUpdate", Down: min(bounds.Unavailable, size), Held: min(bounds.Partition, size),
		Drained: true,
	}
}
