package forecast

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHealthWatchAndFailover(t *testing.T) {
	const watched = "  release: {watch: {duration: 5m, analysis: [{template: check}]}}\n"
	for name, test := range map[string]struct {
		text    string
		assumed []string
		valid   bool
		want    string
	}{
		"a first Stack waits":      {"  release: {}\n", nil, true, "no traffic until its first Stack, app-v1, is ready"},
		"one without release":      {"  failover: true\n", nil, true, "traffic app-v1: 0% to 100%"},
		"failover under a release": {"  release: {}\n  failover: true\n", nil, true, "spec.failover applies only"},
		"a missing template":       {watched, nil, false, "at the next version: spec.release.watch"},
		"how to mend that":         {watched, nil, false, "pass --assume-template=check"},
		"an assumed template":      {watched, []string{"check"}, true, "shop/check is taken to exist"},
		"a template in the files": {
			watched + "---\n" + analysisTemplate("result == 1.0"), nil, true, "create StackAnalysisTemplate shop/check",
		},
		"a watch of no length": {"  release: {watch: {duration: 0s}}\n", nil, false, "watch.duration is not positive"},
		"a share above all": {
			"  release: {health: {minReadyPercent: 101}}\n", nil, false, "spec.release.health.minReadyPercent",
		},
		"a blind watch": {
			"  release: {health: {minReadyPercent: 0}, watch: {duration: 5m}}\n", nil, true, "nothing rolls it back",
		},
	} {
		request := requestFor(routed + test.text)
		request.AssumedTemplates = test.assumed
		report := plan(t, request)
		if text := report.Text(false); report.Valid != test.valid || !strings.Contains(text, test.want) {
			t.Errorf("%s: want valid=%t and %q, got:\n%s", name, test.valid, test.want, text)
		}
	}
}

func TestAReleaseIsShownWithItsWatchAndHealth(t *testing.T) {
	set := &v1.StackSet{}
	set.Spec.MinReadyPercent = 30
	set.Spec.Release = &v1.Release{Watch: &v1.Watch{Duration: metav1.Duration{Duration: 5 * time.Minute}}}
	set.Status.Release = &v1.ReleaseStatus{
		Phase: v1.PhasePromoting, Stable: "a", Candidate: "b", Step: 1, Plan: set.Spec.Release, Health: &v1.HealthStatus{},
	}
	const want = `  release of b from a starts: Promoting at step 1
      1  promotion
      2  watch 5m
      health: no traffic while under 30% ready, and lossLimit 2
`
	var p page
	p.release(releaseOf(&v1.StackSet{}, set))
	if p.String() != want {
		t.Errorf("got\n%swant\n%s", &p, want)
	}
}
