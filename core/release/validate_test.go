package release_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/testing/timebound"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestValidateNamesTheField(t *testing.T) {
	header := func(test string) string { return "steps: [{match: [{headers: [" + test + "]}]}]" }
	for text, field := range map[string]string{
		`steps: []`: "",
		`{maxSurge: 25%, steps: [{weight: 0, replicas: 1, mirror: 0.01}, {weight: 100, replicas: 200%, mirror: 100}]}`: "",
		header(`{name: X-Beta, value: '("\'}`):                       "",
		`maxSurge: 0`:                                                "maxSurge",
		`{maxSurge: 0%, maxUnavailable: 1}`:                          "",
		`{maxSurge: 1, maxUnavailable: 0}`:                           "",
		`{maxSurge: 0, maxUnavailable: 0%}`:                          "maxSurge",
		`{maxSurge: -1, maxUnavailable: 2}`:                          "maxSurge",
		`{maxSurge: 1, maxUnavailable: -1}`:                          "maxUnavailable",
		`{maxSurge: 0, maxUnavailable: some}`:                        "maxUnavailable",
		`maxUnavailable: 1`:                                          "maxUnavailable",
		`maxSurge: lots`:                                             "maxSurge",
		`stepDeadline: 0s`:                                           "stepDeadline",
		`steps: [{}, {weight: 120}]`:                                 "steps[1].weight",
		`steps: [{weight: -1}]`:                                      "steps[0].weight",
		`steps: [{replicas: abc}]`:                                   "steps[0].replicas",
		`steps: [{replicas: "3"}]`:                                   "steps[0].replicas",
		`steps: [{replicas: 0%}]`:                                    "steps[0].replicas",
		`steps: [{replicas: 2000000000}]`:                            "steps[0].replicas",
		`steps: [{mirror: 0.001}]`:                                   "steps[0].mirror",
		`steps: [{mirror: 101}]`:                                     "steps[0].mirror",
		`steps: [{deadline: 0s}]`:                                    "steps[0].deadline",
		`steps: [{match: [{}]}]`:                                     "steps[0].match[0]",
		header(`{name: 'a"b', value: c}`):                            "steps[0].match[0].headers[0].name",
		header(`{name: a}`):                                          "steps[0].match[0].headers[0]",
		header(`{name: a, value: b, regex: c}`):                      "steps[0].match[0].headers[0]",
		header(`{name: a, value: "b\nc"}`):                           "steps[0].match[0].headers[0]",
		`steps: [{match: [{cookies: [{name: a, regex: "(?=b)"}]}]}]`: "steps[0].match[0].cookies[0].regex",
	} {
		var plan v1.Release
		if err := yaml.UnmarshalStrict([]byte(text), &plan); err != nil {
			t.Fatal(err)
		}
		err := release.Validate(&plan)
		if (err == nil) != (field == "") || err != nil && !strings.HasPrefix(err.Error(), "spec.release."+field+" ") {
			t.Errorf("%s gives %v, want an error only for the field %q", text, err, field)
		}
	}
}

func TestCostlyPatternsDoNotHoldUpAPass(t *testing.T) {
	defer timebound.Watch(t)()
	planWith := func(regex string) *v1.Release {
		match := v1.Match{Headers: slices.Repeat([]v1.ValueMatch{{Name: "X-A", Regex: regex}}, 10)}
		return &v1.Release{Steps: slices.Repeat([]v1.Step{{Match: slices.Repeat([]v1.Match{match}, 10)}}, 5)}
	}
	if err := release.Validate(planWith("(?i)" + strings.Repeat(`[B-\x{1E942}]`, 70))); err != nil {
		t.Errorf("valid patterns that ignore case: %v", err)
	}
	err := release.Validate(planWith(strings.Repeat(`[\pL]`, 200)))
	if err == nil || !strings.Contains(err.Error(), "100000 Unicode classes") {
		t.Errorf("got %v, want a refusal of the classes", err)
	}
}
