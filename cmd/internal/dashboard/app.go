package dashboard

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
)

// tab is one view of an application. Its Path ends the URL, and names its template.
type tab struct{ Path, Label string }

var tabs = []tab{
	{"", "Overview"}, {"pods", "Pods"}, {"analysis", "Analysis"}, {"changes", "Changes"}, {"history", "History"},
}

// rightsInterval is for how long the user's rights are taken to stay the same.
const rightsInterval = 30 * time.Second

// appView is one tab of an application. The fields after Actions are filled only for the tabs that show them.
type appView struct {
	*view.Summary
	Tab      string
	Tabs     []tab
	Versions []version
	Actions  actions

	Steps   []step
	Runs    []run
	Pods    []stackPods
	Changes changes
	// History has the latest attempt first.
	History []view.HistoryEntry
}

type step struct {
	view.StepSummary
	Number int
	// Waited is the share of the current step's wait that has gone by.
	Waited float64
}

// stackPods is the pods of one Stack. For a Stack of groups, the summary has those in their place.
type stackPods struct {
	version
	Pods    []view.Pod
	More    bool
	Problem string
}

func newAppView(a *view.App, tab string, allowed permission, now time.Time) *appView {
	summary := a.Summary()
	v := &appView{Summary: &summary, Tab: tab, Tabs: tabs, Versions: versionsOf(&summary), History: a.History()}
	v.Actions = actionsOf(a, allowed)
	slices.Reverse(v.History)
	if summary.Release == nil {
		return v
	}
	waited, _ := release.ShareOfWait(a.Release(), now)
	for i, s := range summary.Release.Steps {
		v.Steps = append(v.Steps, step{StepSummary: s, Number: i + 1, Waited: waited})
	}
	for _, r := range slices.Backward(summary.Release.Runs) {
		v.Runs = append(v.Runs, newRun(r))
	}
	return v
}

// Beyond returns a message unless the headline has it already.
func (v *appView) Beyond(message string) string {
	if strings.Contains(v.Headline(), message) {
		return ""
	}
	return sentence(message)
}

func (d *Dashboard) streamApp(w http.ResponseWriter, r *http.Request) {
	app := types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	path := r.PathValue("tab")
	if !slices.ContainsFunc(tabs, func(t tab) bool { return t.Path == path }) {
		http.NotFound(w, r)
		return
	}
	client := d.Client.In(app.Namespace).WithExperiments().WithPods().WithReferent()
	allowed := permission{ReadOnly: d.ReadOnly}
	var askedAt time.Time
	d.stream(w, r, app, func(ctx context.Context) frame {
		a, err := client.Get(ctx, app.Name)
		if err != nil {
			return d.failureFrame(err)
		}
		if !d.ReadOnly && time.Since(askedAt) > rightsInterval {
			allowed.Rights, askedAt = client.RightsOn(ctx, app.Name), time.Now()
		}
		v := newAppView(a, path, allowed, time.Now())
		switch path {
		case "pods":
			v.Pods = readPods(ctx, client, a, v.Versions)
		case "changes":
			v.Changes = readChanges(ctx, client, a)
		}
		return d.render("app", app.Name, v)
	})
}

func readPods(ctx context.Context, client *cluster.Client, a *view.App, versions []version) []stackPods {
	stacks := slices.Clone(a.Stacks)
	for _, arm := range a.Arms {
		stacks = append(stacks, view.Stack{Stack: arm.Stack})
	}
	var all []stackPods
	for _, v := range versions {
		i := slices.IndexFunc(stacks, func(s view.Stack) bool { return s.Name == v.Name })
		if i < 0 || stacks[i].Status.Replicas == 0 && v.DesiredReplicas == 0 {
			continue
		}
		found := stackPods{version: v}
		var err error
		if v.Unit == "" {
			found.Pods, found.More, err = client.PodsOf(ctx, stacks[i].Stack)
		}
		if apierrors.IsForbidden(err) {
			found.Problem = "you may not list pods"
		} else if err != nil {
			found.Problem = err.Error()
		}
		slices.SortStableFunc(found.Pods, func(x, y view.Pod) int { return int(y.Trouble - x.Trouble) })
		all = append(all, found)
	}
	return all
}
