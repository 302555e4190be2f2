package scenarios

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/browser"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

var (
	galleryFolder = flag.String("dashboard.gallery", "", "save screenshots of the dashboard's views in this `folder`")
	retakeReadme  = flag.Bool("dashboard.readme", false, "write docs/images/dashboard.png")

	wideDisplay   = browser.Display{Width: 1200, Height: 700, Scheme: browser.Light}
	darkDisplay   = browser.Display{Width: 1200, Height: 700, Scheme: browser.Dark}
	narrowDisplay = browser.Display{Width: 380, Height: 700, Scheme: browser.Light}

	dashboardAddress = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#token=(\S+)\s`)
)

// viewerRules and editorRules are what Kubernetes' roles view and edit give of our kinds, and the right to list pods.
func viewerRules(t *testing.T) []rbacv1.PolicyRule {
	t.Helper()
	return append(shippedUserRules(t, "stackset-controller-view"),
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}})
}

func editorRules(t *testing.T) []rbacv1.PolicyRule {
	t.Helper()
	return append(viewerRules(t), shippedUserRules(t, "stackset-controller-edit")...)
}

func shippedUserRules(t *testing.T, name string) []rbacv1.PolicyRule {
	t.Helper()
	objects, err := manifest.Read(shared.Path("docs/install/user-roles.yaml"))
	require.NoError(t, err)
	for _, role := range userRoles(t, objects) {
		if role.Name == name {
			return role.Rules
		}
	}
	require.FailNow(t, "docs/install/user-roles.yaml has no role "+name)
	return nil
}

// dashboard is a running kubectl stackset dashboard.
type dashboard struct {
	*cliUser
	chromium      *browser.Browser
	origin, token string
}

// startDashboard serves until the test ends, when it must exit cleanly on an interrupt.
func (u *cliUser) startDashboard(chromium *browser.Browser, flags ...string) *dashboard {
	u.t.Helper()
	// The commands of begin are killed when one wait's patience is over.
	line := u.command("exec kubectl-stackset dashboard " + strings.Join(flags, " "))
	line.Cancel = nil
	run := &cliRun{t: u.t, cmd: line}
	line.Stdout, line.Stderr = run, run
	require.NoError(u.t, line.Start())
	u.t.Cleanup(func() {
		assert.NoError(u.t, line.Process.Signal(os.Interrupt))
		run.expect(0)
	})
	var printed []string
	u.eventually(func(t *assert.CollectT) {
		printed = dashboardAddress.FindStringSubmatch(run.text())
		assert.NotNil(t, printed, run.text())
	})
	return &dashboard{cliUser: u, chromium: chromium, origin: printed[1], token: printed[2]}
}

// dashboardTab is a page of the browser. Any of its problems fails the test.
type dashboardTab struct {
	*dashboard
	page *browser.Page
}

// open returns a tab that has been given the token, at a path.
func (d *dashboard) open(path string) *dashboardTab {
	d.t.Helper()
	return d.openWithoutToken(path + "#token=" + d.token)
}

func (d *dashboard) openWithoutToken(path string) *dashboardTab {
	d.t.Helper()
	page, err := d.chromium.Open(patiently(d.t), d.origin)
	require.NoError(d.t, err)
	d.t.Cleanup(func() {
		defer page.Close()
		assert.Empty(d.t, page.Problems())
		if d.t.Failed() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(d.t.Context()), patience)
			defer cancel()
			text, err := page.Texts(ctx, "body")
			d.t.Logf("The page that began at %s says: %s (%v)", path, text, err)
		}
	})
	tab := &dashboardTab{dashboard: d, page: page}
	tab.show(wideDisplay)
	tab.visit(path)
	return tab
}

// openAsEditor returns a tab at the application's overview, for a user who may do everything to it.
func (a *app) openAsEditor(chromium *browser.Browser) *dashboardTab {
	a.t.Helper()
	return a.newCLIUserWith(editorRules(a.t)).startDashboard(chromium).open(a.dashboardPath())
}

func (a *app) dashboardPath() string { return "/apps/" + a.namespace + "/" + a.name }

func (tab *dashboardTab) visit(path string) {
	tab.t.Helper()
	require.NoError(tab.t, tab.page.Visit(patiently(tab.t), path))
}

func (tab *dashboardTab) reload() {
	tab.t.Helper()
	require.NoError(tab.t, tab.page.Reload(patiently(tab.t)))
}

func (tab *dashboardTab) show(display browser.Display) {
	tab.t.Helper()
	require.NoError(tab.t, tab.page.Show(patiently(tab.t), display))
}

// click waits until it can click the element that says text.
func (tab *dashboardTab) click(selector, text string) {
	tab.t.Helper()
	ctx := patiently(tab.t)
	tab.eventually(func(t *assert.CollectT) { assert.NoError(t, tab.page.Click(ctx, selector, text)) })
}

// act clicks the button of an action, and confirm that of its dialog.
func (tab *dashboardTab) act(label string) {
	tab.t.Helper()
	// The page sends no action while it awaits the answer to another.
	tab.click("body:not([aria-busy]) #actions button", label)
}

func (tab *dashboardTab) confirm(label string) {
	tab.t.Helper()
	tab.click("dialog[open] button", label)
}

func (tab *dashboardTab) fill(selector, text string) {
	tab.t.Helper()
	require.NoError(tab.t, tab.page.Fill(patiently(tab.t), selector, text))
}

func (tab *dashboardTab) press(keys string) {
	tab.t.Helper()
	require.NoError(tab.t, tab.page.Press(patiently(tab.t), keys))
}

// evaluate returns what a JavaScript expression gives, as text.
func (tab *dashboardTab) evaluate(expression string) string {
	tab.t.Helper()
	text, err := browser.Call[string](patiently(tab.t), tab.page, "() => String("+expression+")")
	require.NoError(tab.t, err)
	return text
}

func (tab *dashboardTab) awaitTexts(selector string, check func(t *assert.CollectT, texts []string)) {
	tab.t.Helper()
	ctx := patiently(tab.t)
	tab.eventually(func(t *assert.CollectT) {
		texts, err := tab.page.Texts(ctx, selector)
		require.NoError(t, err)
		check(t, texts)
	})
}

// sees waits until the visible elements of a selector, taken together, say all the parts.
func (tab *dashboardTab) sees(selector string, parts ...string) {
	tab.t.Helper()
	tab.awaitTexts(selector, func(t *assert.CollectT, texts []string) {
		require.NotEmpty(t, texts, selector)
		for _, part := range parts {
			assert.Contains(t, strings.Join(texts, "\n"), part, selector)
		}
	})
}

// seesOnly waits until the visible elements of a selector are one for each text, in that order.
func (tab *dashboardTab) seesOnly(selector string, wanted ...string) {
	tab.t.Helper()
	tab.awaitTexts(selector, func(t *assert.CollectT, texts []string) {
		assert.Equal(t, append([]string{}, wanted...), texts, selector)
	})
}

// seesWeight waits until a version has a weight, and is to keep it.
func (tab *dashboardTab) seesWeight(stack, weight string) {
	tab.t.Helper()
	tab.seesOnly(`[id="version/`+stack+`"] .weight`, weight)
}

// inspect checks that the present view fits a narrow window, and saves it in the gallery if one is asked for.
func (tab *dashboardTab) inspect(name string) {
	tab.t.Helper()
	tab.show(narrowDisplay)
	overflow, err := tab.page.Overflow(patiently(tab.t))
	require.NoError(tab.t, err)
	assert.Zero(tab.t, overflow, "the view %s is too wide for a narrow window", name)
	if *galleryFolder != "" {
		for suffix, display := range map[string]browser.Display{
			"light": wideDisplay, "dark": darkDisplay, "narrow": narrowDisplay,
		} {
			tab.show(display)
			tab.photograph(filepath.Join(*galleryFolder, name+"-"+suffix+".png"))
		}
	}
	tab.show(wideDisplay)
}

func (tab *dashboardTab) photograph(file string) {
	tab.t.Helper()
	picture, err := tab.page.Screenshot(patiently(tab.t))
	require.NoError(tab.t, err)
	require.NoError(tab.t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(tab.t, os.WriteFile(file, picture, 0o644))
}
