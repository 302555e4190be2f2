package scenarios

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// crowdSize leaves about one chance in a hundred million that a quarter of a crowd is nobody.
const crowdSize = 64

// visitor is a client with a cookie jar, which speaks plain HTTP.
type visitor struct {
	jar *cookiejar.Jar
	// seen holds the version or the error of each answer that differed from the one before.
	seen []string
}

type crowd []*visitor

func newCrowd(t require.TestingT) crowd {
	c := make(crowd, crowdSize)
	for i := range c {
		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		c[i] = &visitor{jar: jar}
	}
	return c
}

// visit asks for a path in a directory of its own, to which a cookie without Path=/ would be confined.
func (a *app) visit(b *visitor, round int) {
	page := &url.URL{Scheme: "http", Host: a.host, Path: fmt.Sprintf("/%d/page", round)}
	version, err := a.fetch(b.jar, page)
	if err != nil {
		version = err.Error()
	}
	b.seen = slices.Compact(append(b.seen, version))
}

// fetch dials the router, and has the jar go by the page's own host.
func (a *app) fetch(jar http.CookieJar, page *url.URL) (version string, err error) {
	ctx, cancel := context.WithTimeout(a.t.Context(), patience)
	defer cancel()
	address := "http://" + a.front.Address().String() + page.Path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return "", err
	}
	request.Host = page.Host
	for _, cookie := range jar.Cookies(page) {
		request.AddCookie(cookie)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %d", response.StatusCode)
	}
	jar.SetCookies(page, response.Cookies())
	return response.Header.Get(nodes.VersionHeader), nil
}

// browse has each browser make some visits, once the router has caught up with the cluster.
func (a *app) browse(t require.TestingT, c crowd, rounds int) {
	require.NoError(t, a.front.Sync(patiently(a.t)))
	for round := range rounds {
		for _, b := range c {
			a.visit(b, round)
		}
	}
}

// whileBrowsing has the browsers take turns for as long as body runs, and then visit once more.
func (a *app) whileBrowsing(c crowd, body func()) {
	a.t.Helper()
	ctx, cancel := context.WithCancel(a.t.Context())
	var browsing sync.WaitGroup
	browsing.Go(func() {
		pace := rate.NewLimiter(requestsPerSecond, 1)
		for turn := 0; pace.Wait(ctx) == nil; turn++ {
			a.visit(c[turn%len(c)], turn)
		}
	})
	func() {
		defer browsing.Wait()
		defer cancel()
		body()
	}()
	a.browse(a.t, c, 1)
}

// histories counts the browsers by what they have seen.
func (c crowd) histories() map[string]int {
	counts := map[string]int{}
	for _, b := range c {
		counts[fmt.Sprint(b.seen)]++
	}
	return counts
}

// assertSplitAndKept checks that both versions have browsers, and that no browser has seen anything else.
func (c crowd) assertSplitAndKept(t assert.TestingT) (onV1, onV2 int) {
	histories := c.histories()
	onV1, onV2 = histories["[v1]"], histories["[v2]"]
	assert.True(t, onV1 > 0 && onV2 > 0 && onV1+onV2 == len(c), "the browsers have seen %v", histories)
	return onV1, onV2
}

const stickyPlan = `{sticky: {}, steps: [{weight: 25, approve: true}, ` +
	`{weight: 75, approve: true, match: [{headers: [{name: x-beta, value: '1'}]}]}]}`

// browsersKeepTheirVersion takes an app with the stickyPlan through both steps, and aborts it.
func browsersKeepTheirVersion(t *testing.T, a releasedApp) {
	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		early, late := newCrowd(t), newCrowd(t)
		a.browse(t, early, 2)
		a.whileBrowsing(early, func() {
			a.give(release.Approve, "v2")
			a.awaitApprovalOf("v2", 2)
		})
		early.assertSplitAndKept(t)

		// The weights are for those who have no cookie, or one that pins nobody. A match outranks a pin.
		a.assertServed(weights{"v1": 25, "v2": 75})
		a.assertAnswers("v1", http.Header{"Cookie": {"other=1; app-version=app-v1.1"}})
		a.assertAnswers("v2", http.Header{"Cookie": {"app-version=app-v1.1"}, "X-Beta": {"1"}})
		a.browse(t, late, 2)
		late.assertSplitAndKept(t)

		all := slices.Concat(early, late)
		onV1, onV2 := all.assertSplitAndKept(t)
		a.whileBrowsing(all, func() {
			a.give(release.Abort, "v2")
			a.awaitPhase(zv1.PhaseAborted, "v1")
		})
		assert.Equal(t, map[string]int{"[v1]": onV1, "[v2 v1]": onV2}, all.histories())
		a.assertNoTrial()
	})
}

func containersKeepTheirBrowsers(t *testing.T, s *scenario) {
	a := s.deployContainers(stickyPlan, replicas(2))
	browsersKeepTheirVersion(t, a)
	a.underLoad(func() { a.awaitTerminated("v2") })
}

// Segments in Ingresses are tried on the real node, and by the example.
func TestStickyReleaseKeepsBrowsers(t *testing.T) {
	t.Parallel()
	for name, edits := range map[string][]edit{
		"segments in RouteGroups": {swapToRouteGroup},
		"a central Ingress":       {centralMode},
	} {
		t.Run(name, func(t *testing.T) {
			browsersKeepTheirVersion(t, newScenario(t, routeGroupsFlag).deployReleased(stickyPlan, edits...))
		})
	}
}

// exampleSticky also shows that the cookie is added to another, which the example's filter has set.
func exampleSticky(t *assert.CollectT, a *app) {
	c := newCrowd(t)
	a.browse(t, c, 3)
	c.assertSplitAndKept(t)
	assert.Len(t, c[0].jar.Cookies(&url.URL{Scheme: "http", Host: a.host, Path: "/"}), 2)
}
