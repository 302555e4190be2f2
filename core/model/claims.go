package model

import (
	"cmp"
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// application identifies a StackSet by name, as a route may be indexed before its owners are.
type application struct{ namespace, name string }

// applicationOf returns the StackSet that a route serves, and whether the route is that for a Stack's own host.
// The name is empty for a foreign route.
func applicationOf(route Object) (app application, preview bool) {
	app.namespace = route.GetNamespace()
	for _, ref := range route.GetOwnerReferences() {
		switch {
		case ref.APIVersion != v1.APIVersion:
		case Kind(ref.Kind) == KindStackSet:
			return application{app.namespace, ref.Name}, false
		case Kind(ref.Kind) == KindStack:
			return application{app.namespace, route.GetLabels()[v1.LabelStackSet]}, ref.Name == route.GetName()
		}
	}
	return app, false
}

// claim is what a route asks of a host.
type claim struct {
	Clash
	RouteMatch
	// whole stands for being on the host at all. Applications may share a host by its paths, but not a Stack's own.
	whole bool
}

// rival returns the claim that no other application may hold beside this one.
func (c claim) rival() claim {
	if c.whole {
		c.OfStack = !c.OfStack
	}
	return c
}

// claims counts what applications ask of the hosts that several of them have. Other hosts cost nothing, and
// finding one application's clashes takes the same time however many others are on its hosts.
type claims struct {
	// shared holds the hosts that are counted. One stays so until it has no route left.
	shared map[string]bool
	// routes has the number of an application's routes for each of its claims.
	routes map[application]map[claim]int
	// holders has the number of applications for each claim.
	holders map[claim]int
	// contested holds the hosts on which that number has changed in a way that a clash depends on.
	contested map[string]bool
}

func newClaims() claims {
	return claims{shared: map[string]bool{}, routes: map[application]map[claim]int{}, holders: map[claim]int{}}
}

// addClaims counts a route that is about to join those of a host.
func (x *Index) addClaims(route Object, host string) {
	if !x.claims.shared[host] {
		if !x.joinsAnother(route, host) {
			return
		}
		x.claims.shared[host] = true
		for _, earlier := range x.byHost[host] {
			x.countClaims(earlier, host, 1)
		}
	}
	x.countClaims(route, host, 1)
}

// joinsAnother takes a host that is not shared yet, so that any one route of ours tells whose it is.
func (x *Index) joinsAnother(route Object, host string) bool {
	app, _ := applicationOf(route)
	if app.name == "" {
		return false
	}
	for _, earlier := range x.byHost[host] {
		if other, _ := applicationOf(earlier); other.name != "" {
			return other != app
		}
	}
	return false
}

// countClaims counts a route's claims on a host up or down by one, if the host is shared.
func (x *Index) countClaims(route Object, host string, by int) {
	app, preview := applicationOf(route)
	if !x.claims.shared[host] || app.name == "" {
		return
	}
	clash := Clash{Host: host, OfStack: preview}
	for _, match := range x.kinds.Info(KindOf(route)).Matches(route, host) {
		x.claims.count(app, claim{Clash: clash, RouteMatch: match}, by)
		x.claims.count(app, claim{Clash: clash, RouteMatch: RouteMatch{Front: match.Front}, whole: true}, by)
	}
}

func (c *claims) count(app application, held claim, by int) {
	if c.routes[app] == nil {
		c.routes[app] = map[claim]int{}
	}
	own := c.routes[app]
	if own[held] == 0 {
		c.holders[held]++
		c.noteContest(held)
	}
	own[held] += by
	if own[held] > 0 {
		return
	}
	delete(own, held)
	if len(own) == 0 {
		delete(c.routes, app)
	}
	c.noteContest(held)
	c.holders[held]--
	if c.holders[held] == 0 {
		delete(c.holders, held)
	}
}

// noteContest is called while a claim's newest or parting holder is counted. A third
// holder is no news to the other two, and a first one is only to those who hold the rival claim.
func (c *claims) noteContest(held claim) {
	if holders := c.holders[held]; holders > 2 || holders == 1 && !held.whole {
		return
	}
	if c.contested == nil {
		c.contested = map[string]bool{}
	}
	c.contested[held.Host] = true
}

// Clashes returns the hosts on which a StackSet's routes compete with another's, sorted.
func (x *Index) Clashes(set Object) []Clash {
	var clashes []Clash
	own := x.claims.routes[application{set.GetNamespace(), set.GetName()}]
	for held := range own {
		if rival := held.rival(); x.claims.holders[rival] > min(own[rival], 1) {
			clashes = append(clashes, held.Clash)
		}
	}
	slices.SortFunc(clashes, func(a, b Clash) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), TrueFirst(a.OfStack, b.OfStack))
	})
	return slices.Compact(clashes)
}
