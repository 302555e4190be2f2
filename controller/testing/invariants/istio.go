package invariants

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// SoundForIstio is that Istio's webhook accepts a VirtualService, that each of
	// its entries can be reached, and that each cookie which it sets pins a browser.
	SoundForIstio Invariant = "SoundForIstio"
	// OwnCallers is that a VirtualService takes, in the mesh, only the callers of its own namespace's Services.
	OwnCallers Invariant = "OwnCallers"
)

// IstioPushTime is the longest that Istio holds a change back from its proxies, by default.
const IstioPushTime = 10 * time.Second

// asKnown returns an object in the type that the checks know it by, or nil.
func asKnown(object runtime.Object) metav1.Object {
	if plain, is := object.(*unstructured.Unstructured); is && plain.GetKind() == "VirtualService" {
		return ReadVirtualService(plain.Object)
	}
	known, _ := asWorkload(object).(metav1.Object)
	return known
}

// route takes the last entry for the split, as that gets the requests which no other asks for.
// Mirrors are trials, and so are entries that split otherwise, unless they pin a browser to a Stack with weight.
func (v *VirtualService) route() *route {
	if len(v.Spec.HTTP) == 0 {
		return &route{kind: virtualService}
	}
	last := v.answer(&v.Spec.HTTP[len(v.Spec.HTTP)-1])
	var shares []share
	for _, service := range slices.Sorted(maps.Keys(last.Shares)) {
		shares = append(shares, share{stack: service, service: service, weight: last.Shares[service]})
	}
	r := newSplit(virtualService, shares)
	for i := range v.Spec.HTTP {
		e := &v.Spec.HTTP[i]
		a := v.answer(e)
		r.trials = slices.AppendSeq(r.trials, maps.Keys(a.Mirrors))
		for service := range a.Shares {
			if !maps.Equal(a.Shares, last.Shares) && !e.pins(last.Cookies[service]) {
				r.trials = append(r.trials, service)
			}
		}
	}
	return r
}

// pins reports whether an entry asks for the cookie that a Set-Cookie header gives.
func (e *istioEntry) pins(setCookie string) bool {
	cookie, _, _ := strings.Cut(setCookie, ";")
	return cookie != "" && slices.ContainsFunc(e.Match, func(m istioMatch) bool {
		test, tested := m.Headers["cookie"]
		return tested && test.passes(cookie)
	})
}

// example returns a request that fits the entry's first match, if one can be told.
func (e *istioEntry) example() (path string, header http.Header, fits bool) {
	text := func(test istioTest) string { return *cmp.Or(test.Exact, test.Prefix, new("/")) }
	path, header = "/an-unlikely-path", http.Header{}
	if len(e.Match) > 0 {
		if uri := e.Match[0].URI; uri != nil {
			path = text(*uri)
		}
		for name, test := range e.Match[0].Headers {
			header.Set(name, text(test))
		}
	}
	return path, header, e.takes(path, header)
}

// checkIstio judges a write of the controller's by what Istio would make of it, before it is recorded.
func (c *Checker) checkIstio(w *write) {
	switch next := w.new.(type) {
	case *v1.StackSet:
		c.checkRoutedLate(w, next)
	case *VirtualService:
		old, _ := w.old.(*VirtualService)
		if old != nil && equal(&old.Spec, &next.Spec) {
			return
		}
		if err := next.Refusal(); err != nil {
			w.violatef(SoundForIstio, "would be refused, as it %v", err)
		}
		next.checkEntries(w)
		if old == nil || !slices.Equal(old.Spec.Hosts, next.Spec.Hosts) || !old.inMesh() {
			next.checkCallers(w)
		}
		c.checkServicesKnown(w, next)
	}
}

func (v *VirtualService) checkEntries(w *write) {
	for i := range v.Spec.HTTP {
		e := &v.Spec.HTTP[i]
		if len(e.Match) == 0 && i < len(v.Spec.HTTP)-1 {
			w.violatef(SoundForIstio, "puts an entry for all requests before others")
		}
		path, header, fits := e.example()
		for service, setCookie := range v.answer(e).Cookies {
			cookie, _, _ := strings.Cut(setCookie, ";")
			header.Set("Cookie", "a=b; "+cookie+"; c=d")
			if a := v.Serve(path, header); fits && (a.Shares[service] != 100 || len(a.Cookies) > 0) {
				w.violatef(SoundForIstio, "sets the cookie %s, which does not pin to %s", cookie, service)
			}
		}
	}
}

func (v *VirtualService) checkCallers(w *write) {
	for _, host := range v.Spec.Hosts {
		if v.inMesh() && isNoLabel(v.service(host)) {
			w.violatef(OwnCallers, "takes the mesh's requests for %s", host)
		}
	}
}

// checkServicesKnown wants the proxies to have had the push time to learn of a Service, unless requests fail anyway.
func (c *Checker) checkServicesKnown(w *write, next *VirtualService) {
	f := c.locate(next).family
	if f == nil {
		return
	}
	previous := f.mesh
	if previous != nil && (f.repairing || f.routesDamagedSince(w.horizon)) {
		return
	}
	for _, name := range next.route().services() {
		if previous == nil || !slices.Contains(previous.services(), name) {
			c.checkServiceKnown(w, f, name)
		}
	}
}

func (c *Checker) checkServiceKnown(w *write, f *family, name string) {
	at := slices.IndexFunc(f.stacks, func(s *stack) bool { return s.service != nil && s.service.Name == name })
	if at < 0 {
		if !slices.ContainsFunc(f.damageSince(w.horizon), func(d damage) bool { return d.service == name }) {
			w.violatef(NoGap, "names %s, which is no Service of a Stack", name)
		}
		return
	}
	s := f.stacks[at]
	age := w.at.Sub(s.service.CreationTimestamp.Time)
	if age < c.options.IstioPushTime && !s.proxiedUntil.After(w.horizon) {
		w.violatef(NoGap, "names the Service %s, which is only %v old", name, age)
	}
}

// triesInMesh reports whether the VirtualService sends a Stack matched or mirrored requests.
func (f *family) triesInMesh(s *stack) bool {
	return f.mesh != nil && slices.Contains(f.mesh.trials, s.serviceName())
}

// checkRoutedLate wants a step to count as routed only once the proxies have had the push time.
func (c *Checker) checkRoutedLate(w *write, next *v1.StackSet) {
	old, _ := w.old.(*v1.StackSet)
	if old == nil || old.Status.Release == nil || next.Status.Release == nil || w.late {
		return
	}
	was, is := old.Status.Release.StepRoutedAt, next.Status.Release.StepRoutedAt
	if is != nil && !is.Equal(was) && w.at.Add(c.options.DrainSlack).Before(c.family(next.UID).pushedAt) {
		w.violatef(Evidence, "counts a step as routed before Istio's proxies follow its route")
	}
}

// followIstio plays the slowest proxy, which follows a change of the controller's only once the push time has passed.
func (c *Checker) followIstio(w *write, f *family) {
	old, _ := w.old.(*VirtualService)
	object, _ := w.new.(*VirtualService)
	if object == nil && !w.ours {
		// The record of what the proxies may reach has gone with it.
		for _, s := range f.stacks {
			s.proxiedUntil = time.Time{}
		}
	}
	if object == nil || !w.ours || old != nil && equal(&old.Spec, &object.Spec) {
		return
	}
	f.pushedAt = w.at.Add(c.options.IstioPushTime)
	if old == nil {
		return
	}
	before, after := old.route().services(), object.route().services()
	for _, s := range f.stacks {
		if name := s.serviceName(); slices.Contains(before, name) && !slices.Contains(after, name) {
			s.proxiedUntil = f.pushedAt
		}
	}
}

// checkPushed wants a Stack's drain time to count from when the last proxy has let it go.
func (c *Checker) checkPushed(w *write, f *family, s *stack) {
	if early := s.proxiedUntil.Add(f.drain() - c.options.DrainSlack).Sub(w.at); early > 0 && !s.forwards() {
		w.violatef(TeardownOrder, "tears down %s %v before it has drained from Istio's last push", s.name, early)
	}
}
