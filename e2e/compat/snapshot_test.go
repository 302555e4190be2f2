package compat

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestSnapshotIsAsYoungAsWhenItWasRecorded(t *testing.T) {
	stack := func(since, note string) []*unstructured.Unstructured {
		return []*unstructured.Unstructured{{Object: object{
			"kind":     "Stack",
			"metadata": object{"uid": "kept", "annotations": object{"note": note}},
			"status":   object{"since": since},
		}}}
	}
	recordedAt := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	lines, err := EncodeSnapshot(stack("2026-01-01T11:59:00Z", "3 2026-01-01T11:00:00.250000Z"), recordedAt)
	require.NoError(t, err)

	restored, err := DecodeSnapshot(lines, recordedAt.AddDate(2, 0, 0).Add(1500*time.Millisecond))

	require.NoError(t, err)
	assert.Equal(t, stack("2028-01-01T11:59:01Z", "3 2028-01-01T11:00:01.250000Z"), restored)
}
