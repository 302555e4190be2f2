package view_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
)

func TestOutlook(t *testing.T) {
	for name, test := range map[string]struct {
		edit                   func(*viewtest.Fixture)
		waitingFor, note, json string
	}{
		"a watch": {
			viewtest.Watching, "the watch to end at 1970-01-01T01:01:00Z", "app-c is watched until 1970-01-01T01:01:00Z",
			`{"description":"watch 60m, analysis errors","state":"Current","watch":true,"until":"1970-01-01T01:01:00Z"}`,
		},
		"a loss": {
			viewtest.Unhealthy, "app-c to recover by 1970-01-01T00:11:00Z",
			"app-c is unhealthy, and has until 1970-01-01T00:11:00Z to recover (losses of health: 1, with 2 allowed)",
			`"losses":{"count":1,"limit":2,"unhealthy":[{"stack":"app-c","cause":"Failure",` +
				`"since":"1970-01-01T00:01:00Z","deadline":"1970-01-01T00:11:00Z"}]}`,
		},
		"a stuck abort": {
			viewtest.StuckAbort(12.5), "12.5% of the traffic to return to app-b",
			"app-b has yet to take 12.5% of the traffic back", `"retreat":{"to":"app-b","remaining":12.5}`,
		},
		"a first Stack": {
			viewtest.AwaitsFirst, "app-c to be ready, as nothing is routed until then",
			"app-c has never been ready, and is not routed", `"awaitsFirst":true`,
		},
		"at rest": {viewtest.Promoted, "", "", `"attempt":2,"step":0}`},
	} {
		t.Run(name, func(t *testing.T) {
			a := viewtest.MidRelease(test.edit)
			summary := a.Summary().Release
			if summary.WaitingFor != test.waitingFor || summary.Note() != test.note {
				t.Errorf("got %q and %q, want %q and %q", summary.WaitingFor, summary.Note(), test.waitingFor, test.note)
			}
			if data, err := json.Marshal(summary); err != nil || !strings.Contains(string(data), test.json) {
				t.Errorf("got %s, %v, want %s in it", data, err, test.json)
			}
			var notes []string
			for _, entry := range a.History() {
				if entry.Note != "" {
					notes = append(notes, entry.Name+" "+entry.Note)
				}
			}
			if noted := strings.Join(notes, ""); noted != test.note {
				t.Errorf("the history notes %q, want %q", noted, test.note)
			}
		})
	}
}
