package cloneset

import (
	"encoding/json"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestOnlyWhatTheUserHasSetMustHold(t *testing.T) {
	strategy := func(fields string) string { return `{"updateStrategy": {` + fields + `}}` }
	claims := func(items string) string { return `{"volumeClaimTemplates": [` + items + `]}` }
	for name, c := range map[string]struct {
		live, want string
		holds      bool
	}{
		"nothing is set":           {strategy(`"type": "ReCreate"`), `{}`, true},
		"a default was added":      {strategy(`"type": "ReCreate", "partition": 1`), strategy(`"partition": 1`), true},
		"a nested default":         {strategy(`"a": {"b": 1, "c": 2}`), strategy(`"a": {"b": 1}`), true},
		"zeros were left out":      {strategy(``), strategy(`"paused": false, "partition": 0, "type": ""`), true},
		"null asks for nothing":    {strategy(`"partition": 1`), strategy(`"partition": null`), true},
		"a value differs":          {strategy(`"partition": 2`), strategy(`"partition": 1`), false},
		"a zero was overwritten":   {strategy(`"paused": true`), strategy(`"paused": false`), false},
		"an object for a number":   {strategy(`"a": {}`), strategy(`"a": 1`), false},
		"a list has grown":         {strategy(`"a": [1, 2]`), strategy(`"a": [1]`), false},
		"a strategy is gone":       {`{}`, `{"scaleStrategy": {"maxUnavailable": 1}}`, false},
		"a claim has got defaults": {claims(`{"a": 1, "b": 2}`), claims(`{"a": 1}`), true},
		"a claim was added":        {claims(`{"a": 1}`), `{}`, false},
	} {
		got := holdsSettings(parseSettings(t, c.live), parseSettings(t, c.want))
		if got != c.holds {
			t.Errorf("%s: whether %s holds %s is %v", name, c.live, c.want, got)
		}
	}
}

func parseSettings(t *testing.T, text string) *v1.CloneSet {
	t.Helper()
	settings := &v1.CloneSet{}
	if err := json.Unmarshal([]byte(text), settings); err != nil {
		t.Fatal(err)
	}
	return settings
}
