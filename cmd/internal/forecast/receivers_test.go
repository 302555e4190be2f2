package forecast

import (
	"strings"
	"testing"
)

func TestReceiversAreTakenToExist(t *testing.T) {
	for text, test := range map[string]struct {
		valid bool
		want  string
	}{
		"[{receiver: ops}, {receiver: pager, occasions: [Aborted]}]": {true, "spec.notify are taken to exist"},
		"[{receiver: ops, occasions: [aborted]}]":                    {false, "spec.notify[0].occasions[0]"},
		"[{occasions: [Aborted]}]":                                   {false, "spec.notify[0].receiver"},
		"[{receiver: ops}, {receiver: ops}]":                         {false, "spec.notify[1]"},
	} {
		report := plan(t, requestFor(routed+"  notify: "+text+"\n"))
		got := report.Text(false)
		if report.Valid != test.valid || !strings.Contains(got, test.want) || strings.Contains(got, "UnknownReceiver") {
			t.Errorf("%s: want valid=%t, %q and no warning, got:\n%s", text, test.valid, test.want, got)
		}
	}
}
