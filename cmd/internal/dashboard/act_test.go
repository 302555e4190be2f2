package dashboard

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestBadFormsReachNoCluster(t *testing.T) {
	const position = "uid=set&attempt=2&step=1&"
	tests := []struct {
		name, form string
		readOnly   bool
		status     int
		want       string
	}{
		{"read-only", position + "verb=approve", true, http.StatusForbidden, "--read-only"},
		{"no step", "uid=set&attempt=2&verb=approve", false, http.StatusBadRequest, "lacks the uid, attempt or step"},
		{"no uid", "attempt=2&step=1&verb=approve", false, http.StatusBadRequest, "lacks the uid, attempt or step"},
		{"a verb with more words", position + "verb=abort+force", false, http.StatusBadRequest, "is no action"},
		{"no weights", position + "verb=weights", false, http.StatusBadRequest, "add up to 0:"},
		{"too little", position + "verb=weights&weight:a=20&weight:b=70", false, http.StatusBadRequest, "add up to 90:"},
		{"no number", position + "verb=weights&weight:a=NaN", false, http.StatusBadRequest, `a: the weight is "NaN"`},
		{"too large", strings.Repeat("x", maxFormBytes+1), false, http.StatusBadRequest, "too large"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(test.form))
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			reply := httptest.NewRecorder()

			(&Dashboard{Config: Config{ReadOnly: test.readOnly}}).act(reply, request)

			if reply.Code != test.status || !strings.Contains(reply.Body.String(), test.want) {
				t.Errorf("got %d %q, want %d with %q", reply.Code, reply.Body, test.status, test.want)
			}
		})
	}
}

func TestWeightsAreSetOnlyForWhatWasSeen(t *testing.T) {
	asked, err := parseAction(url.Values{
		"verb": {"weights"}, "uid": {"set"}, "attempt": {"2"}, "step": {"1"},
		"situation":    {seenOf(viewtest.MidRelease()).Situation},
		"weight:app-a": {"0"}, "weight:app-b": {"60"}, "weight:app-c": {"40"},
	})
	if err != nil {
		t.Fatal(err)
	}
	shares, err := asked.shift(viewtest.MidRelease())
	if diff := cmp.Diff(view.Shares{0, 60, 40}, shares); err != nil || diff != "" {
		t.Errorf("got %v\n%s", err, diff)
	}
	for name, edit := range map[string]func(*viewtest.Fixture){
		"the next step":   func(f *viewtest.Fixture) { f.Set.Status.Release.Step++ },
		"another attempt": func(f *viewtest.Fixture) { f.Set.Status.Release.Attempt++ },
		"other weights":   func(f *viewtest.Fixture) { f.Ask("app-c", v1.Weight(5)) },
		"a new StackSet":  func(f *viewtest.Fixture) { f.Set.UID = "another" },
	} {
		if _, err := asked.shift(viewtest.MidRelease(edit)); statusOf(err) != http.StatusConflict {
			t.Errorf("after %s: got %v, want a conflict", name, err)
		}
	}
}

func TestACommandIsDeclinedOnceItMeansSomethingElse(t *testing.T) {
	type edits = []func(*viewtest.Fixture)
	undecided := edits{
		viewtest.Analysing(v1.VerdictInconclusive, ""), viewtest.InPhase(v1.PhasePaused, v1.ReasonAnalysisInconclusive),
	}
	overridden := edits{func(f *viewtest.Fixture) { f.Ask("app-c", 5) }}
	for _, test := range []struct {
		name     string
		verb     release.Verb
		since    edits
		declined bool
	}{
		{"nothing has changed", release.Approve, nil, false},
		{"an approval would override an analysis", release.Approve, undecided, true},
		{"a retry would be of another version", release.Retry, edits{viewtest.Names("a")}, true},
		{"a promotion would lift an override", release.Promote, overridden, true},
		{"an abort is still wanted", release.Abort, overridden, false},
		{"but not of another StackSet", release.Abort, edits{func(f *viewtest.Fixture) { f.Set.UID = "new" }}, true},
	} {
		asked := action{verb: test.verb, seen: seenOf(viewtest.MidRelease())}
		_, err := steer.NewCommand(viewtest.MidRelease(test.since...), steer.Request{Verb: test.verb, Check: asked.check})
		if test.declined && statusOf(err) != http.StatusConflict || !test.declined && err != nil {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}
