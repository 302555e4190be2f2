package simulation

import (
	"strings"
	"testing"
	"time"
)

func TestAMissedWakeUpIsCaught(t *testing.T) {
	plot := Scenario{
		bySegments.create(Lifecycle(120, 5)),
		edit(Version("v2"), Traffic(Split{"v2": 100})).then(5 * time.Minute),
	}
	sabotages := map[string]Sabotage{"none": {}, "changes": {WakeUps: true}, "deadlines": {Deadlines: true}}
	for name, sabotage := range sabotages {
		err := New(Config{Options: DefaultOptions(), Sabotage: sabotage}).Play(plot)
		if caught := err != nil && strings.Contains(err.Error(), "nothing has woken app"); caught != (name != "none") {
			t.Errorf("missing %s: got %v", name, err)
		}
	}
}
