package invariants

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// VirtualService is one as Istio reads it. Istio itself cannot run in the tests, so this file stands in for its rules.
type VirtualService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Hosts, Gateways []string
		HTTP            []istioEntry
	}
}

type istioEntry struct {
	Match []istioMatch
	Route []struct {
		Destination istioDestination
		Weight      int32
		Headers     struct {
			Response struct{ Add map[string]string }
		}
	}
	Mirror  *istioDestination
	Mirrors []struct {
		Destination istioDestination
		Percentage  *struct{ Value float64 }
	}
	Timeout *string
	Retries *struct {
		Attempts      int32
		PerTryTimeout *string
		RetryOn       string
	}
}

type istioMatch struct {
	URI     *istioTest
	Headers map[string]istioTest
}

type istioTest struct{ Exact, Prefix, Regex *string }

type istioDestination struct {
	Host string
	Port *struct{ Number uint32 }
}

// ReadVirtualService reads anything that encodes as one.
func ReadVirtualService[T any](object T) *VirtualService {
	read := &VirtualService{}
	text, err := json.Marshal(object)
	if err := errors.Join(err, json.Unmarshal(text, read)); err != nil {
		panic(err) // An oracle must not pass over what it cannot read.
	}
	return read
}

// DeepCopyObject implements runtime.Object.
func (v *VirtualService) DeepCopyObject() runtime.Object { return ReadVirtualService(v) }

// Answer is what a proxy does with a request. Its maps go by the names of Services, and it is empty for a 404.
type Answer struct {
	// Shares and Mirrors are in percent.
	Shares, Mirrors map[string]float64
	// Cookies holds the Set-Cookie header that is added to the response of each.
	Cookies map[string]string
	Timeout string
}

// Serve gives a request to the first entry that matches it, however specific a later one is.
func (v *VirtualService) Serve(path string, header http.Header) Answer {
	for i := range v.Spec.HTTP {
		if e := &v.Spec.HTTP[i]; e.takes(path, header) {
			return v.answer(e)
		}
	}
	return Answer{}
}

func (e *istioEntry) takes(path string, header http.Header) bool {
	return len(e.Match) == 0 || slices.ContainsFunc(e.Match, func(m istioMatch) bool {
		for name, test := range m.Headers {
			ignored := slices.Contains([]string{"uri", "scheme", "method", "authority"}, name)
			// Envoy's names are in lower case, so no request has a name that is not.
			present := len(header.Values(name)) > 0 && name == strings.ToLower(name)
			if !ignored && (!present || !test.passes(header.Get(name))) {
				return false
			}
		}
		return m.URI == nil || m.URI.passes(path)
	})
}

func (t istioTest) passes(text string) bool {
	switch {
	case t.Exact != nil:
		return text == *t.Exact
	case t.Prefix != nil:
		return strings.HasPrefix(text, *t.Prefix)
	case t.Regex != nil:
		whole, err := regexp.MatchString(`^(?:`+*t.Regex+`)$`, text)
		return whole && err == nil
	}
	return true
}

func (v *VirtualService) answer(e *istioEntry) Answer {
	a := Answer{Shares: map[string]float64{}, Mirrors: map[string]float64{}, Cookies: map[string]string{}}
	if e.Timeout != nil {
		a.Timeout = *e.Timeout
	}
	var total float64
	for _, target := range e.Route {
		total += float64(target.Weight)
	}
	for _, target := range e.Route {
		service := v.service(target.Destination.Host)
		switch {
		case len(e.Route) == 1:
			a.Shares[service] = 100
		case target.Weight > 0:
			a.Shares[service] += 100 * float64(target.Weight) / total
		default:
			continue
		}
		if cookie, sets := target.Headers.Response.Add["set-cookie"]; sets {
			a.Cookies[service] = cookie
		}
	}
	for _, mirror := range e.Mirrors {
		share := 100.0
		if mirror.Percentage != nil {
			share = mirror.Percentage.Value
		}
		a.Mirrors[v.service(mirror.Destination.Host)] = share
	}
	return a
}

// resolve completes only a name without dots.
func (v *VirtualService) resolve(host string) string {
	if host == "*" || strings.ContainsAny(host, ".:") {
		return host
	}
	return host + v.ownDomain()
}

func (v *VirtualService) ownDomain() string { return "." + v.Namespace + ".svc.cluster.local" }

// service returns the name of a Service of the route's namespace, and any other host in full.
func (v *VirtualService) service(host string) string {
	return strings.TrimSuffix(v.resolve(host), v.ownDomain())
}

func (v *VirtualService) inMesh() bool {
	return len(v.Spec.Gateways) == 0 || slices.Contains(v.Spec.Gateways, "mesh")
}

// Refusal returns why Istio's webhook would refuse the object, if it would.
func (v *VirtualService) Refusal() error {
	var all faults
	all.note(len(v.Spec.Hosts) == 0, "has no host")
	all.note(len(v.Spec.HTTP) == 0, "has no route")
	for i, host := range v.Spec.Hosts {
		all.note(!isIstioHost(host) || host == "*" && v.inMesh(), "has the host %q", host)
		for j, other := range v.Spec.Hosts {
			covers := host == other || strings.HasPrefix(host, "*") && strings.HasSuffix(other, host[1:])
			all.note(i != j && covers, "has the duplicate hosts %q and %q", host, other)
		}
	}
	for _, gateway := range v.Spec.Gateways {
		parts := strings.Split(gateway, "/")
		all.note(len(parts) > 2 || slices.ContainsFunc(parts, isNoLabel), "has the gateway %q", gateway)
	}
	for i := range v.Spec.HTTP {
		all.noteMatches(v.Spec.HTTP[i].Match)
		all.noteDestinations(&v.Spec.HTTP[i])
		all.noteTimes(&v.Spec.HTTP[i])
	}
	return errors.Join(all...)
}

type faults []error

func (f *faults) note(wrong bool, format string, args ...any) {
	if wrong {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

func isNoLabel(text string) bool { return len(validation.IsDNS1123Label(text)) > 0 }

func isIstioHost(host string) bool {
	if host == "*" || len(validation.IsValidIP(nil, host)) == 0 {
		return true
	}
	labels := strings.Split(strings.TrimPrefix(host, "*."), ".")
	return !slices.ContainsFunc(labels, isNoLabel) && strings.Trim(labels[len(labels)-1], "0123456789") != ""
}

func (f *faults) noteMatches(matches []istioMatch) {
	check := func(test istioTest) {
		set := slices.DeleteFunc([]*string{test.Exact, test.Prefix, test.Regex}, func(s *string) bool { return s == nil })
		f.note(len(set) > 1, "has a test of two sorts")
		f.note(test.Prefix != nil && *test.Prefix == "", "has an empty prefix")
		if test.Regex != nil {
			_, err := regexp.Compile(*test.Regex)
			f.note(err != nil || *test.Regex == "" || len(*test.Regex) > 1024, "has the regex %.40q", *test.Regex)
		}
	}
	for _, match := range matches {
		if match.URI != nil {
			check(*match.URI)
		}
		for name, test := range match.Headers {
			f.note(name == "" || strings.ContainsAny(name, " \t:,;"), "has the header %q", name)
			check(test)
		}
	}
}

func (f *faults) noteDestinations(e *istioEntry) {
	check := func(d istioDestination) {
		f.note(!isIstioHost(d.Host) || d.Host == "*", "has the destination %q", d.Host)
		f.note(d.Port != nil && (d.Port.Number < 1 || d.Port.Number > 65535), "has a port out of range")
	}
	var total int32
	for _, target := range e.Route {
		check(target.Destination)
		f.note(target.Weight < 0, "has a negative weight")
		total += target.Weight
	}
	f.note(len(e.Route) == 0, "has an entry without a destination")
	f.note(len(e.Route) > 1 && total == 0, "has a total weight of 0")
	f.note(e.Mirror != nil && e.Mirrors != nil, "has both mirror and mirrors")
	for _, mirror := range e.Mirrors {
		check(mirror.Destination)
		share := mirror.Percentage
		f.note(share != nil && (share.Value < 0 || share.Value > 100), "has a percentage out of range")
	}
}

func (f *faults) noteTimes(e *istioEntry) {
	check := func(text *string) {
		if text != nil {
			d, err := time.ParseDuration(*text)
			f.note(err != nil || d < time.Millisecond || d%time.Millisecond != 0, "has the duration %q", *text)
		}
	}
	check(e.Timeout)
	if r := e.Retries; r != nil {
		check(r.PerTryTimeout)
		f.note(r.Attempts < 0, "has negative attempts")
		f.note(r.Attempts == 0 && (r.PerTryTimeout != nil || r.RetryOn != ""), "has a policy for no retries")
	}
}
