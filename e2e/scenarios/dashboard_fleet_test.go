package scenarios

import (
	"fmt"
	"math"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/browser"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// fleetNames selects the names of the applications, in the order of the page.
const fleetNames = ".apps .identity a"

// dashboardShowsAFleetAcrossARestart has a cluster of its own, as it looks at all namespaces and kills the API server.
func dashboardShowsAFleetAcrossARestart(t *testing.T, chromium *browser.Browser) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{})
	shop, billing := newTeam(t, cluster, "shop"), newTeam(t, cluster, "billing")
	u := shop.newCLIUserWith(editorRules(t))
	// The proxy would answer for an API server that is down.
	identity, err := cluster.NewIdentity(patiently(t), "", editorRules(t))
	require.NoError(t, err)
	u.connect(identity)
	fleet := u.startDashboard(chromium, "-A").open("/")
	fleet.sees(".notice", "No StackSets yet")
	fleet.inspect("empty")

	checkout := deployFleet(shop, billing)
	fleet.seesOnly("#needs-a-person "+fleetNames, "invoices", "checkout")
	fleet.seesOnly("#under-way "+fleetNames, "search")
	fleet.seesOnly(fleetNames, "invoices", "checkout", "search", "ledger", "catalog")
	fleet.inspect("fleet")
	assert.Equal(t, 1, fleet.page.Loads())
	fleet.searchAndFilter()

	tab := fleet.open("/")
	tab.click(fleetNames, "checkout")
	tab.tourViews(checkout)

	cluster.KillAPIServer()
	fleet.sees("#lost", "The connection to the cluster is lost")
	tab.sees("#lost", "The connection to the cluster is lost")
	tab.seesOnly("#actions button:enabled")
	tab.seesWeight("checkout-v2", "25%")
	tab.inspect("lost")
	loads := fleet.page.Loads() + tab.page.Loads()

	require.NoError(t, cluster.RestartAPIServer(patiently(t)))
	fleet.seesOnly("#lost")
	tab.seesOnly("#lost")
	// The controller may be slower to come back than the dashboard waits for its answer.
	shop.awaitProbe("/readyz", http.StatusOK)
	tab.act("Approve")
	tab.seesWeight("checkout-v2", "50%")
	fleet.sees(`[id="app/shop/checkout"]`, "v2 50%")
	assert.Equal(t, loads, fleet.page.Loads()+tab.page.Loads())
}

// newTeam returns a namespace with a template "health", which measures two wavering but good metrics without end.
func newTeam(t *testing.T, cluster *sandbox.Cluster, namespace string) *scenario {
	t.Helper()
	var asked atomic.Int32
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		wave := math.Sin(0.9 * float64(asked.Add(1)))
		fmt.Fprintf(w, `{"p99": %.0f, "success": %.4f}`, 210+35*wave, 0.996+0.002*wave)
	}))
	s := newNamespaceAs(t, cluster, metav1.ObjectMeta{Name: namespace})
	s.applyTemplate("health", `metrics: [`+
		`{name: success-rate, web: {endpoint: main, jsonPath: "{.success}"}, interval: 1s, `+
		`successCondition: result >= 0.99}, `+
		`{name: p99-ms, web: {endpoint: main, jsonPath: "{.p99}"}, interval: 1s, successCondition: result < 300}]`)
	s.start(s.newDaemon(sandbox.DaemonOptions{
		Namespace: namespace, Args: []string{endpointsFlag(t, endpoint{Name: "main", URL: url})},
	}))
	return s
}

// deployFleet makes applications in several states, and returns the one that waits for approval.
func deployFleet(shop, billing *scenario) releasedApp {
	shop.t.Helper()
	checkout := shop.createReleased("checkout", `{analysis: [{template: health}], `+
		`steps: [{weight: 5}, {weight: 25, approve: true}, {weight: 50, wait: 1h}, {weight: 80, wait: 1h}]}`,
		replicas(3), image("checkout:1.8.0"))
	search := shop.createReleased("search", `steps: [{weight: 10, wait: 1h}]`)
	invoices := billing.createReleased("invoices", planOfTwoApprovals)
	shop.create("catalog")
	billing.createReleased("ledger", planOfTwoApprovals)
	for _, a := range []releasedApp{checkout, search, invoices} {
		a.awaitStable("v1")
		a.update(version("v2"), image(a.name+":1.9.0"))
	}
	invoices.awaitApprovalOf("v2", 1)
	invoices.give(release.Abort, "v2")
	invoices.awaitPhase(zv1.PhaseAborted, "v1")
	search.awaitWeights(weights{"v1": 90, "v2": 10})
	checkout.awaitApprovalOf("v2", 2)
	return checkout
}

func (tab *dashboardTab) searchAndFilter() {
	tab.t.Helper()
	tab.press("/c")
	tab.seesOnly(fleetNames, "invoices", "checkout", "search", "catalog")
	// The frame for the first letter must have left the focus and the cursor alone.
	tab.press("h")
	tab.seesOnly(fleetNames, "checkout", "search")
	tab.fill("#filter input", "in")
	tab.fill("#filter select", "billing")
	tab.seesOnly(fleetNames, "invoices", "ledger")
	tab.fill("#filter input", "aborted")
	tab.seesOnly(fleetNames, "invoices")
	assert.Equal(tab.t, tab.origin+"/?q=aborted&namespace=billing", tab.evaluate("location"))

	tab.reload()
	tab.seesOnly(fleetNames, "invoices")
	tab.fill("#filter input", "checkout")
	tab.click(".notice a", "Clear the search and the filter")
	tab.seesOnly(fleetNames, "invoices", "checkout", "search", "ledger", "catalog")
	assert.Equal(tab.t, ",", tab.evaluate("[...new FormData(document.getElementById('filter')).values()]"))
}

// tourViews goes to each view of an application by its link, and again by its URL. It ends at the overview.
func (tab *dashboardTab) tourViews(a releasedApp) {
	tab.t.Helper()
	for _, view := range []struct{ label, path, picture, selector, text string }{
		{"Pods", "/pods", "pods", "main table", "checkout-v2-"},
		{"Analysis", "/analysis", "analysis", ".plot .point", "Successful"},
		{"Changes", "/changes", "changes", "#changes ins", "checkout:1.9.0"},
		{"History", "/history", "history", "#history", "v2"},
		{"Overview", "", "overview", "#steps [aria-current]", "25%"},
	} {
		tab.click("#tabs a", view.label)
		tab.seesOnly("#tabs [aria-current]", view.label)
		assert.Equal(tab.t, tab.origin+a.dashboardPath()+view.path, tab.evaluate("location"))
		tab.reload()
		tab.sees(view.selector, view.text)
		tab.inspect(view.picture)
	}
	tab.evaluate("history.back()")
	tab.seesOnly("#tabs [aria-current]", "History")
	tab.click("#tabs a", "Overview")
	tab.sees(".plot .point")

	if *retakeReadme {
		const tenForEachPlot = 20
		tab.awaitTexts(".plot .point", func(t *assert.CollectT, points []string) {
			assert.GreaterOrEqual(t, len(points), tenForEachPlot)
		})
		tab.photograph(shared.Path("docs/images/dashboard.png"))
	}
}
