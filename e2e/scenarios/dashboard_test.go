package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/browser"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// TestDashboard holds all scenarios in the browser, so that they share one.
func TestDashboard(t *testing.T) {
	t.Parallel()
	chromium, err := browser.Start(patiently(t), binaries.Chromium.Need(t))
	require.NoError(t, err)
	t.Cleanup(chromium.Close)

	for name, play := range map[string]func(*testing.T, *browser.Browser){
		"canary":   dashboardApprovesACanaryAndRollsBack,
		"analysis": dashboardPlotsAFailedAnalysis,
		"steering": dashboardSteersARelease,
		"stale":    dashboardInAStaleTabReleasesNothing,
		"rights":   dashboardKeepsToTheUsersRights,
		"markup":   dashboardShowsMarkupAsText,
		"fleet":    dashboardShowsAFleetAcrossARestart,
	} {
		t.Run(name, func(t *testing.T) { play(t, chromium) })
	}
}

const planOfTwoApprovals = `steps: [{weight: 25, approve: true}, {weight: 50, approve: true}]`

func image(name string) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = name }
}

// deployAwaitingApproval returns an app whose v2 waits at the first of two steps.
func deployAwaitingApproval(t *testing.T) releasedApp {
	t.Helper()
	a := newScenario(t).deployReleased(planOfTwoApprovals)
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	return a
}

func dashboardApprovesACanaryAndRollsBack(t *testing.T, chromium *browser.Browser) {
	a := newScenario(t).deployReleased(planOfTwoApprovals, image("app:1"))
	tab := a.openAsEditor(chromium)
	tab.seesWeight("app-v1", "100%")

	a.update(version("v2"), image("app:2"))
	tab.seesWeight("app-v2", "25%")
	tab.sees("#headline", "approval", "step 1")
	tab.act("Approve")
	tab.sees("#toast", "accepted approve")
	tab.seesWeight("app-v2", "50%")
	tab.seesWeight("app-v1", "50%")
	tab.sees("#steps [aria-current]", "50%")
	a.awaitApprovalOf("v2", 2)

	tab.click("#tabs a", "Changes")
	tab.sees("#changes del", "image: app:1")
	tab.sees("#changes ins", "image: app:2")

	tab.sees("#headline", "approval", "step 2")
	tab.tabTo("Approve")
	tab.press(browser.Enter)
	a.awaitStable("v2")
	tab.click("#tabs a", "History")
	tab.sees("#history tbody tr:first-child", "v2", "Stable")
	tab.sees("#history tbody tr:last-child", "v1", "Replaced")

	tab.act("Roll back")
	tab.sees("dialog[open]", "Roll app back?", "v1")
	tab.inspect("dialog-rollback")
	tab.confirm("Roll back")
	a.awaitPhase(zv1.PhaseRolledBack, "v1")
	tab.seesOnly("dialog[open]")
	tab.sees(".title", "RolledBack")
	tab.inspect("history-rolled-back")
	tab.click("#tabs a", "Overview")
	tab.seesWeight("app-v1", "100%")
	assert.Equal(t, 1, tab.page.Loads(), "all of this must need no reload")
}

// tabTo presses the tab key until the focus is on the element that says text.
func (tab *dashboardTab) tabTo(text string) {
	tab.t.Helper()
	const moreThanAViewHas = 50
	for range moreThanAViewHas {
		tab.press(browser.Tab)
		if tab.evaluate("document.activeElement.innerText") == text {
			return
		}
	}
	require.FailNow(tab.t, "the tab key does not reach "+text)
}

func dashboardPlotsAFailedAnalysis(t *testing.T, chromium *browser.Browser) {
	a := deployAnalysed(t, `steps: [{weight: 50, analysis: [{template: errors}]}]`)
	tab := a.openAsEditor(chromium)
	tab.click("#tabs a", "Analysis")
	tab.sees(".notice", "No analysis")

	a.update(version("v2"))
	tab.sees(".title", "Aborted")
	tab.sees(".metric h3", "rate", "Failed")
	tab.seesOnly(".plot .point.Failed", "Failed: 0.2", "Failed: 0.2")
	tab.seesOnly(".plot .limit-label", "limit 0.01")
	assert.Equal(t, "true", tab.evaluate(`document.querySelector('.plot .point').getBoundingClientRect().bottom <
		document.querySelector('.plot .limit').getBoundingClientRect().top`), "0.2 must be drawn above 0.01")
	tab.inspect("analysis-failed")

	tab.click("#tabs a", "Overview")
	tab.seesWeight("app-v1", "100%")
	tab.inspect("overview-aborted")
}

func dashboardSteersARelease(t *testing.T, chromium *browser.Browser) {
	a := deployAwaitingApproval(t)
	tab := a.openAsEditor(chromium)

	tab.act("Pause")
	tab.sees("#toast", "accepted pause")
	tab.act("Resume")
	tab.sees("#toast", "accepted resume")
	a.awaitApprovalOf("v2", 1)

	tab.act("Abort")
	tab.sees("dialog[open]", "Abort, and return to v1?", "attempt 1, step 1")
	tab.press(browser.Escape)
	tab.seesOnly("dialog[open]")
	tab.act("Abort")
	tab.confirm("Abort")
	a.awaitPhase(zv1.PhaseAborted, "v1")
	tab.sees("#toast", "accepted abort")

	tab.sees(".title", "Aborted")
	tab.act("Retry")
	tab.confirm("Retry")
	tab.sees("#headline", "approval", "attempt 2, step 1")
	tab.act("Promote")
	tab.confirm("Promote")
	a.awaitStable("v2")

	tab.seesWeight("app-v1", "0%")
	tab.seesWeight("app-v2", "100%")
	tab.seesOnly("#actions button:enabled", "Roll back", "Set weights")
	tab.act("Set weights")
	tab.fill(`dialog [name="weight:app-v1"]`, "30")
	tab.confirm("Set weights")
	tab.sees("dialog [role=alert]", "add up to 130")
	tab.inspect("dialog-weights")
	tab.fill(`dialog [name="weight:app-v2"]`, "70")
	tab.confirm("Set weights")
	a.awaitWeights(weights{"v1": 30, "v2": 70})
	tab.seesWeight("app-v1", "30%")
}

func dashboardInAStaleTabReleasesNothing(t *testing.T, chromium *browser.Browser) {
	a := deployAwaitingApproval(t)
	promoting := a.openAsEditor(chromium)
	weighing := promoting.open(a.dashboardPath())
	promoting.act("Promote")
	weighing.act("Set weights")
	weighing.fill(`dialog [name="weight:app-v1"]`, "0")
	weighing.fill(`dialog [name="weight:app-v2"]`, "100")

	a.give(release.Approve, "v2")
	a.awaitApprovalOf("v2", 2)
	// The page behind the dialog has moved on, and the dialog must not have.
	promoting.sees("#position", "step 2")
	promoting.sees("dialog[open]", "attempt 1, step 1")
	promoting.confirm("Promote")
	promoting.sees("dialog [role=alert]", "attempt 1, step 2")
	weighing.confirm("Set weights")
	weighing.sees("dialog [role=alert]", "not set")

	a.awaitStandstill()
	a.awaitApprovalOf("v2", 2)
	assert.Equal(t, weights{"v1": 50, "v2": 50}, a.actualWeights(t))
	assert.Empty(t, a.stackSet(t).Spec.Traffic)
}

func dashboardKeepsToTheUsersRights(t *testing.T, chromium *browser.Browser) {
	a := deployAwaitingApproval(t)
	viewer := a.newCLIUserWith(viewerRules(t)).startDashboard(chromium)
	reader := a.newCLIUserWith(editorRules(t)).startDashboard(chromium, "--read-only")
	for _, user := range []struct {
		dashboard             *dashboard
		name, reason, refusal string
	}{
		{viewer, "viewer", "You may not steer", "cannot patch"},
		{reader, "read-only", "--read-only", "--read-only"},
	} {
		tab := user.dashboard.open(a.dashboardPath())
		tab.sees("#denied", user.reason)
		tab.seesOnly("#actions button:disabled",
			"Approve", "Promote", "Pause", "Resume", "Abort", "Retry", "Roll back", "Set weights")
		// The server must refuse by itself, as in a tab that was opened before the right was taken away.
		tab.evaluate(`document.getElementById('do/approve').requestSubmit()`)
		tab.sees("#toast.refused", user.refusal)
		tab.inspect(user.name)
	}
	assert.NotContains(t, a.stack(t, "app-v2").Annotations, zv1.AnnotationCommand)
	a.awaitApprovalOf("v2", 1)

	podsOnly := viewerRules(t)
	stranger := a.newCLIUserWith(podsOnly[len(podsOnly)-1:]).startDashboard(chromium).open("/")
	stranger.sees(".notice.forbidden", "You may not see this", "cannot list")
	stranger.inspect("forbidden")
	stranger.visit(a.dashboardPath())
	stranger.sees(".notice.forbidden", "You may not see this", "cannot get")

	for _, path := range []string{"/", a.dashboardPath() + "#token=guess"} {
		tab := viewer.openWithoutToken(path)
		tab.sees(".notice", "no valid token")
		assert.NotContains(t, tab.evaluate("document.documentElement.outerHTML"), a.namespace)
		tab.inspect("no-token")
	}
}

func dashboardShowsMarkupAsText(t *testing.T, chromium *browser.Browser) {
	const markup = `<img src=x onerror=reportError(1)>`
	a := newScenario(t).deployReleased(planOfTwoApprovals)
	// The node quotes a fault that it does not know in the pod's status, from where it gets into every view.
	a.update(version("v2"), podFault(markup), podAnnotation("example.org/long", strings.Repeat("wide", 100)))
	tab := a.openAsEditor(chromium)

	for view, place := range map[string]string{"Overview": "#headline", "Pods": "main td", "Changes": "#changes ins"} {
		tab.click("#tabs a", view)
		tab.seesOnly("#tabs [aria-current]", view)
		tab.sees(place, markup)
		tab.seesOnly("main img")
		tab.inspect("trouble-" + strings.ToLower(view))
	}
	tab.click(".crumbs a", "Applications")
	tab.sees(".apps", markup)
	tab.seesOnly("main img")
	tab.inspect("trouble-fleet")

	tab.fill("#filter input", `">`+markup)
	tab.sees(".notice", "No application matches")
	tab.reload()
	tab.sees(".notice", "No application matches")
	assert.Equal(t, `">`+markup, tab.evaluate("document.querySelector('#filter input').value"))
	tab.seesOnly("main img")
}
