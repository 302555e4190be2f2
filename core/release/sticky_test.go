package release_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func planFrom(t *testing.T, text string) *v1.Release {
	t.Helper()
	var plan v1.Release
	if err := yaml.UnmarshalStrict([]byte(text), &plan); err != nil {
		t.Fatal(err)
	}
	return &plan
}

func TestStickyIsValidated(t *testing.T) {
	withArm := func(arm string) string { return "{sticky: {}, steps: [{experiment: {arms: [" + arm + "]}}]}" }
	for text, field := range map[string]string{
		`sticky: {}`:                                  "",
		`sticky: {cookie: A_b-1.c, maxAge: 1s}`:       "",
		`sticky: {maxAge: 9600h}`:                     "",
		`sticky: {cookie: "a b"}`:                     "sticky.cookie",
		`sticky: {cookie: "a=b; Domain=c"}`:           "sticky.cookie",
		`sticky: {cookie: 'a"'}`:                      "sticky.cookie",
		`sticky: {cookie: "%a%"}`:                     "sticky.cookie",
		`sticky: {cookie: "ä"}`:                       "sticky.cookie",
		`sticky: {cookie: __Host-a}`:                  "sticky.cookie",
		`sticky: {cookie: __secure-a}`:                "sticky.cookie",
		`sticky: {maxAge: 0s}`:                        "sticky.maxAge",
		`sticky: {maxAge: 999ms}`:                     "sticky.maxAge",
		`sticky: {maxAge: 9601h}`:                     "sticky.maxAge",
		`{sticky: {}, split: Replicas}`:               "sticky",
		`{sticky: {}, maxSurge: 1}`:                   "sticky",
		withArm(`{name: a, from: Stable}`):            "",
		withArm(`{name: a, from: Stable, weight: 5}`): "sticky",
	} {
		err := release.Validate(planFrom(t, text))
		if (err == nil) != (field == "") || err != nil && !strings.HasPrefix(err.Error(), "spec.release."+field+" ") {
			t.Errorf("%s gives %v, want an error only for the field %q", text, err, field)
		}
	}
}

func TestTheCookieOfAnAttempt(t *testing.T) {
	for text, want := range map[string]string{
		`sticky: {}`:                            "app-version=app-v2.7; Path=/; Max-Age=3600; HttpOnly",
		`sticky: {cookie: side, maxAge: 90.5s}`: "side=app-v2.7; Path=/; Max-Age=90; HttpOnly",
	} {
		if got := release.StickyOf("app", planFrom(t, text), 7).SetCookie("app-v2"); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
	if release.StickyOf("app", &v1.Release{}, 7).On() || release.StickyOf("app", nil, 7).On() {
		t.Error("a plan without sticky has a cookie")
	}
}
