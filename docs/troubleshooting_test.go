package docs_test

import (
	"slices"
	"strings"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTroubleshootingHasEveryReason(t *testing.T) {
	good := []v1.Reason{v1.ReasonReady, v1.ReasonScaledDown, v1.ReasonCompleted, v1.ReasonAllGroupsReady, v1.ReasonPromoted, v1.ReasonServing}
	page := prose(t, "guides/troubleshooting.md")
	for _, reason := range constants(t, apiSource, "Reason") {
		if !slices.Contains(good, v1.Reason(reason)) && !strings.Contains(page, "`"+reason+"`") {
			t.Errorf("troubleshooting.md has no remedy for `%s`", reason)
		}
	}
}
