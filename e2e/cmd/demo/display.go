package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const barWidth = 10

// line shows a version's share of the traffic, and what happened at it.
func line(elapsed time.Duration, version string, weight zv1.Weight, text string) string {
	full := int(math.Round(float64(weight) * barWidth / 100))
	return fmt.Sprintf("%4.0fs  %s %s%s %3.0f%%  %s",
		elapsed.Seconds(), version, strings.Repeat("█", full), strings.Repeat("·", barWidth-full), weight, text)
}

// verdict tells what a run has measured, and what came of it.
func verdict(run *zv1.ExperimentStatus) string {
	var rates []string
	for i := range run.Metrics {
		for _, measurement := range run.Metrics[i].Measurements {
			if rate, err := strconv.ParseFloat(measurement.Value, 64); err == nil {
				rates = append(rates, fmt.Sprintf("%.0f%%", 100*rate))
			}
		}
	}
	if rates == nil {
		return fmt.Sprintf("analysis %s: %s", run.Phase, run.Message)
	}
	return fmt.Sprintf("analysis %s: error rate %s", run.Phase, strings.Join(rates, ", "))
}
