package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestLineOfAVerdict(t *testing.T) {
	run := &zv1.ExperimentStatus{Phase: zv1.VerdictFailed, Message: "the cause"}
	assert.Equal(t, "analysis Failed: the cause", verdict(run))

	run.Metrics = []zv1.MetricStatus{
		{Measurements: []zv1.Measurement{{Verdict: zv1.VerdictNoData}, {Value: "0.214"}, {Value: "0"}}},
	}
	assert.Equal(t, "   6s  v3 █·········  10%  analysis Failed: error rate 21%, 0%",
		line(6200*time.Millisecond, "v3", 10, verdict(run)))
}
