package status_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/status"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// report reports on a plan that has left the one Stack as it is, and stores the statuses.
func report(app *fixtures.App, findings ...change.Finding) string {
	scope, o := app.Observe()
	planned := &status.Planned{
		Observed: o, Desired: []desired.Stack{{Weight: traffic.Total}},
		Sizes: []sizing.Sized{{Size: sizing.Size{Replicas: 3}}},
	}
	writes := status.Report(scope, status.Input{Findings: findings, Planned: planned, Now: o}).Changes.Writes
	for _, w := range writes {
		switch want := w.Want.(type) {
		case *v1.StackSet:
			app.Set.Status = want.Status
		case *v1.Stack:
			app.Stacks[0].Status = want.Status
		}
	}
	return fixtures.Summary(change.Set{Writes: writes})
}

func reported() *fixtures.App {
	app := fixtures.NewApp(fixtures.Version{Percent: 100, Pods: 3})
	report(app)
	return app
}

func TestConditions(t *testing.T) {
	for want, severities := range map[string][]change.Severity{
		"Ready=True":                           nil,
		"Ready=True Warning=True":              {change.Warning},
		"Ready=False Reconciling=True":         {change.Reconciling},
		"Ready=False Paused=True":              {change.Reconciling, change.Paused},
		"Ready=False Stalled=True Paused=True": {change.Reconciling, change.Paused, change.Stalled},
	} {
		app := reported()
		var findings []change.Finding
		for _, severity := range severities {
			findings = append(findings, change.Finding{Subject: app.Set, Severity: severity, Reason: "Some"})
		}
		report(app, findings...)
		var got []string
		for _, condition := range app.Set.Status.Conditions {
			got = append(got, condition.Type+"="+string(condition.Status))
		}
		fixtures.Expect(t, "the conditions", strings.Join(got, " "), want)
		fixtures.Expect(t, want+": the writes of a second report", report(app, findings...), "")
	}
}

// leaves returns the index of each field of a struct, and in place of a nested struct those of its fields.
func leaves(of reflect.Type) (indexes [][]int) {
	for i := range of.NumField() {
		if of.Field(i).Type.Kind() != reflect.Struct {
			indexes = append(indexes, []int{i})
			continue
		}
		for _, inner := range leaves(of.Field(i).Type) {
			indexes = append(indexes, append([]int{i}, inner...))
		}
	}
	return indexes
}

// spoil gives a field another value.
func spoil(field reflect.Value) {
	switch {
	case !field.IsZero():
		field.SetZero()
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
	case field.Kind() == reflect.Bool:
		field.SetBool(true)
	case field.Kind() == reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
	default:
		field.Set(reflect.ValueOf(1).Convert(field.Type()))
	}
}

func TestEveryFieldThatDiffersCausesAWrite(t *testing.T) {
	for _, c := range []struct {
		write  string
		status func(*fixtures.App) any
		// exempt holds the fields that the report takes from the live status.
		exempt []string
	}{
		{"update-status Stack app-v1", func(a *fixtures.App) any { return &a.Stacks[0].Status }, []string{"Group"}},
		{
			"update-status StackSet app", func(a *fixtures.App) any { return &a.Set.Status },
			[]string{"Release", "ObservedStackVersion"},
		},
	} {
		statusType := reflect.TypeOf(c.status(reported())).Elem()
		for _, index := range leaves(statusType) {
			name, app := statusType.FieldByIndex(index).Name, reported()
			spoil(reflect.ValueOf(c.status(app)).Elem().FieldByIndex(index))
			fixtures.Expect(t, c.write+" for "+name, strings.Contains(report(app), c.write), !slices.Contains(c.exempt, name))
		}
	}
}

func TestANewStacksVersionIsSaved(t *testing.T) {
	app := reported()
	app.Set.Status.ObservedStackVersion = "v0"
	app.Stacks[0].Status = v1.StackStatus{}
	fixtures.Expect(t, "the writes", report(app), "update-status StackSet app; update-status Stack app-v1")
	fixtures.Expect(t, "the version", app.Set.Status.ObservedStackVersion, "v1")
}
