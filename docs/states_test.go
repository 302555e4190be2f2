package docs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/release"
)

// The page draws the table that the planner follows, with one arrow for all the triggers between two states.
func TestReleaseStatesPageDrawsTheTransitions(t *testing.T) {
	type arrow struct{ from, to release.State }
	reached := map[release.State]bool{}
	for _, transition := range release.Transitions() {
		reached[transition.To] = true
	}
	var arrows []arrow
	triggers := map[arrow][]string{}
	for _, transition := range release.Transitions() {
		sources := transition.From
		if len(sources) == len(reached) {
			sources = []release.State{"Any"}
		}
		for _, from := range sources {
			key := arrow{from, transition.To}
			if triggers[key] == nil {
				arrows = append(arrows, key)
			}
			triggers[key] = append(triggers[key], string(transition.On))
		}
	}
	var diagram strings.Builder
	diagram.WriteString("stateDiagram-v2\n    [*] --> Idle\n")
	for _, key := range arrows {
		fmt.Fprintf(&diagram, "    %s --> %s: %s\n", key.from, key.to, strings.Join(triggers[key], ", "))
	}
	want := diagram.String()
	if page := read(t, "internals/release-states.md"); !strings.Contains(page, "```mermaid\n"+want+"```\n") {
		t.Errorf("internals/release-states.md must have this diagram:\n%s", want)
	}
}
