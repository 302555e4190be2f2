package dashboard

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func summaryOf(namespace, name string, edits ...func(*viewtest.Fixture)) *view.Summary {
	summary := viewtest.MidRelease(edits...).Summary()
	summary.Namespace, summary.Name = namespace, name
	return &summary
}

func TestTheFleetPutsWhatNeedsAPersonFirst(t *testing.T) {
	summaries := []*view.Summary{
		summaryOf("shop", "cart", viewtest.Promoted),
		summaryOf("shop", "search"),
		summaryOf("ads", "bids", viewtest.Watching),
		summaryOf("ads", "clicks", viewtest.Failed(v1.OutcomeAborted, v1.ReasonAnalysisFailed)),
	}
	for query, want := range map[string]string{
		"":                     "[clicks search] [bids] [cart]",
		"namespace=shop":       "[search] [] [cart]",
		"namespace=sh":         "[] [] []",
		"q=CLI":                "[clicks] [] []",
		"q=aborted":            "[clicks] [] []",
		"q=+ads/++watch":       "[] [bids] []",
		"q=cart&namespace=ads": "[] [] []",
		"q=.*":                 "[] [] []",
	} {
		values, _ := url.ParseQuery(query)
		var sections []string
		for _, s := range newFleetView(summaries, filterOf(values)).Sections {
			var names []string
			for _, row := range s.Rows {
				names = append(names, row.Name)
			}
			sections = append(sections, fmt.Sprint(names))
		}
		if got := strings.Join(sections, " "); got != want {
			t.Errorf("%q: got %s, want %s", query, got, want)
		}
	}
}

// largeFleet has 1,000 applications, of which every tenth waits for approval.
func largeFleet() (summaries []*view.Summary) {
	for i := range 1000 {
		edits := []func(*viewtest.Fixture){viewtest.Promoted}
		if i%10 == 0 {
			edits = nil
		}
		summaries = append(summaries, summaryOf(fmt.Sprint("team-", i%37), fmt.Sprint("app-", i), edits...))
	}
	return summaries
}

func TestALongSectionIsCutUnlessAllIsAskedFor(t *testing.T) {
	for f, want := range map[filter]int{{}: 200, {All: true}: 1000, {Search: "app-999"}: 1} {
		html := new(Dashboard).render("fleet", "", newFleetView(largeFleet(), f)).HTML
		if got := strings.Count(html, `<li id="app/`); got != want {
			t.Errorf("%+v: got %d rows, want %d", f, got, want)
		}
		if offered := strings.Contains(html, "show all 900"); offered != (f == filter{}) {
			t.Errorf("%+v: the link to all is there: %v", f, offered)
		}
	}
}

func BenchmarkAFrameOfAThousandApplications(b *testing.B) {
	summaries, d := largeFleet(), new(Dashboard)
	for b.Loop() {
		d.render("fleet", "", newFleetView(summaries, filter{}))
	}
}
