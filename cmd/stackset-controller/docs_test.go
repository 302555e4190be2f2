package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var updatePages = flag.Bool("update", false, "rewrite the generated pages of the manual")

// A raw string cannot hold a backtick, so ´ stands for one in these pages.
const flagsPage = `# Flags

The flags of ´stackset-controller´. Give a value as ´--flag=value´ or ´--flag value´, and turn a switch
off with ´--no-flag´. An unknown flag or a bad value ends the process with status 1.

| Flag | Default | Meaning |
|---|---|---|
%s
An environment variable holds several values, one to a line. [Installation](installation.md#optional-features)
lists the rights that the optional features need. [Endpoints](endpoints.md) gives the format of
´--analysis-endpoints´, and [Receivers](receivers.md) that of ´--notification-receivers´.
`

const metricsPage = `# Metrics and probes

The controller serves two probes and its metrics on ´--metrics-address´.

## Probes

´/healthz´ answers 503 if no worker has come free for longer than any pass may take, or if the reading of a kind has
shown no sign of life for two minutes. An API server that is down leaves it at 200.

´/readyz´ also answers 503 while the controller lacks a whole view of the cluster, and from 75 seconds after a watch
has begun and then stopped, until one makes progress again. A standby replica is ready as long as it can use the
Lease.

Add ´?full=1´ to a probe to see why it fails.

## Metrics

´/metrics´ has the standard Go and process metrics, and these:

| Metric | Type | Labels | Meaning |
|---|---|---|---|
%s
The series of a StackSet or Stack go away with it. Their ´application´ is the object's label of that
name, as this process first saw it.
`

func TestGeneratedPageOfFlags(t *testing.T) {
	var rows strings.Builder
	for _, f := range newApplication(&settings{}).Model().Flags {
		if f.Hidden {
			continue
		}
		meaning := f.Help
		if f.Envar != "" {
			meaning += " Also read from `" + f.Envar + "`."
		}
		rows.WriteString(tableRow("`--"+f.Name+"`", flagDefault(f), meaning))
	}
	checkGeneratedPage(t, "flags.md", fmt.Sprintf(flagsPage, &rows))
}

func flagDefault(f *kingpin.FlagModel) string {
	switch {
	case f.Required:
		return "required"
	case len(f.Default) > 0:
		return "`" + strings.Join(f.Default, "`, `") + "`"
	case f.IsBoolFlag():
		return "off"
	}
	return ""
}

func TestGeneratedPageOfMetrics(t *testing.T) {
	registry := prometheus.NewRegistry()
	m := metrics.New(registry)
	// A metric with labels is gathered only once it has a series.
	m.Writes.WithLabelValues("Stack", "create", "applied")
	m.ReloadFailing.WithLabelValues("endpoints.yaml")
	m.Notifications.Expect("ops")
	m.ReleaseEvents.WithLabelValues("ReleaseStarted")
	m.Measuring(&model.MeasurementRequest{}, time.Now())(&model.Reading{}, false)
	paused := &v1.ReleaseStatus{Phase: v1.PhasePaused, Reason: v1.ReasonAwaitingApproval}
	released := &v1.StackSet{Status: v1.StackSetStatus{Release: paused}}
	m.Record(released, []core.StackSummary{{Name: "app-v1"}})
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	if registered := countRegistered(registry); registered != len(families) {
		t.Fatalf("%d metrics are registered and %d have a series: give the new one a series here",
			registered, len(families))
	}

	var rows strings.Builder
	for _, family := range families {
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, "`"+label.GetName()+"`")
		}
		kind := strings.ToLower(family.GetType().String())
		rows.WriteString(tableRow("`"+family.GetName()+"`", kind, strings.Join(labels, ", "), family.GetHelp()))
	}
	checkGeneratedPage(t, "metrics.md", fmt.Sprintf(metricsPage, &rows))
}

func countRegistered(registry *prometheus.Registry) (count int) {
	descs := make(chan *prometheus.Desc)
	go func() {
		defer close(descs)
		registry.Describe(descs)
	}()
	for range descs {
		count++
	}
	return count
}

func tableRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func checkGeneratedPage(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join("..", "..", "docs", "reference", name)
	const notice = "<!-- Written by `make generate` from cmd/stackset-controller/docs_test.go. Do not edit. -->\n\n"
	want := notice + strings.ReplaceAll(text, "´", "`")
	if *updatePages {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	have, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(have), want); diff != "" {
		t.Errorf("docs/reference/%s is out of date: run make generate (-have +want):\n%s", name, diff)
	}
}
