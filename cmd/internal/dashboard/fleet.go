package dashboard

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/core/view"
)

// mostRows is how many applications a section shows, unless all are asked for.
const mostRows = 100

// filter is the query of the fleet's URL.
type filter struct {
	Search, Namespace string
	All               bool
}

func filterOf(query url.Values) filter {
	return filter{Search: query.Get("q"), Namespace: query.Get("namespace"), All: query.Has("all")}
}

// matches asks for every word of the search somewhere in the namespace, the name, a version, the state or the phase.
func (f filter) matches(s *view.Summary) bool {
	if f.Namespace != "" && f.Namespace != s.Namespace {
		return false
	}
	if f.Search == "" {
		return true
	}
	text := s.Namespace + "/" + s.Name + " " + string(s.State)
	for i := range s.Stacks {
		text += " " + s.Stacks[i].Version
	}
	if s.Release != nil {
		text += " " + string(s.Release.Phase)
	}
	text = strings.ToLower(text)
	lacks := func(word string) bool { return !strings.Contains(text, word) }
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(f.Search)), lacks)
}

// fleetView is the list of applications.
type fleetView struct {
	filter
	// Namespaces is those that have an application, and the one that is asked for.
	Namespaces []string
	// Total counts the applications before the filter, and Matched after it.
	Total, Matched int
	Sections       []section
}

// section is the applications that ask the same attention.
type section struct {
	ID, Heading string
	Count       int
	Rows        []fleetRow
}

type fleetRow struct {
	*view.Summary
	Versions []version
}

func newFleetView(summaries []*view.Summary, f filter) fleetView {
	v := fleetView{filter: f, Total: len(summaries), Sections: []section{
		view.NeedsPerson: {ID: "needs-a-person", Heading: "Needs a person"},
		view.UnderWay:    {ID: "under-way", Heading: "Under way"},
		view.AtRest:      {ID: "at-rest", Heading: "At rest"},
	}}
	slices.SortFunc(summaries, func(x, y *view.Summary) int {
		return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
	})
	for _, s := range summaries {
		v.Namespaces = append(v.Namespaces, s.Namespace)
		if !f.matches(s) {
			continue
		}
		v.Matched++
		section := &v.Sections[s.Attention()]
		if section.Count++; f.All || section.Count <= mostRows {
			section.Rows = append(section.Rows, fleetRow{s, versionsOf(s)})
		}
	}
	v.Namespaces = slices.Compact(v.Namespaces)
	if f.Namespace != "" && !slices.Contains(v.Namespaces, f.Namespace) {
		v.Namespaces = append(v.Namespaces, f.Namespace)
	}
	return v
}

func (d *Dashboard) streamFleet(w http.ResponseWriter, r *http.Request) {
	f := filterOf(r.URL.Query())
	d.stream(w, r, cluster.AnyApp, func(context.Context) frame {
		summaries, read, err := d.fleet.Summaries()
		switch {
		case err != nil:
			return d.failureFrame(err)
		case !read:
			return d.noticeFrame(notice{Kind: loading, Heading: "Reading the cluster"})
		}
		return d.render("fleet", "Applications", newFleetView(summaries, f))
	})
}
