package httprule_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/core/analysis/httprule"
)

func TestClimbs(t *testing.T) {
	for path, want := range map[string]bool{
		"/a/b": false, "/v1..2/...": false, "/100%25": false, "/%zz": false,
		"..": true, "/a/../b": true, "/%2e%2E/b": true, "/%252e%252e/b": true,
		`/..\b`: true, "/..;a/b": true, "/..%00/b": true, "/.. /b": true,
	} {
		if httprule.Climbs(path) != want {
			t.Errorf("Climbs(%q) is not %t", path, want)
		}
	}
}

func TestWhoMaySetAHeader(t *testing.T) {
	for header, want := range map[string]struct{ framing, reserved bool }{
		"X-Note":              {},
		"Hosting":             {},
		"Authorization":       {reserved: true},
		"x_forwarded_user":    {reserved: true},
		"HOST":                {framing: true, reserved: true},
		"Proxy-Authorization": {framing: true, reserved: true},
	} {
		if httprule.Framing(header) != want.framing || httprule.Reserved(header) != want.reserved {
			t.Errorf("%s is not %+v", header, want)
		}
	}
}
