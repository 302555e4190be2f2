package apiproxy

import (
	"encoding/json"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// Match selects requests. Calls are never concurrent, so it may keep state.
// It must not call the proxy.
type Match func(Request) bool

// Fault is what happens to a request instead of a plain round trip.
type Fault struct {
	status    int
	hold      <-chan struct{}
	hang      bool
	loseReply bool
	late      bool
	expire    bool
}

// Refuse answers with an error status and does not forward the request.
func Refuse(status int) Fault { return Fault{status: status} }

// Hang neither forwards nor answers. Removing the fault breaks the connection.
func Hang() Fault { return Fault{hang: true} }

// HoldUntil forwards the request once release is closed. A write lands even
// if its sender has given up or died by then.
func HoldUntil(release <-chan struct{}) Fault { return Fault{hold: release} }

// LoseReply forwards a write and then breaks the connection.
func LoseReply() Fault { return Fault{loseReply: true} }

// LandLate breaks a write's connection at once, and forwards it once release is closed.
func LandLate(release <-chan struct{}) Fault { return Fault{hold: release, late: true} }

// Expire answers a watch as the API server does when its version is too old:
// with status 200, and an error event of code 410.
func Expire() Fault { return Fault{expire: true} }

type rule struct {
	Fault
	match   Match
	removed chan struct{}
}

// Inject applies a fault to matching requests until remove is called. Of
// several that match, the oldest applies.
func (p *Proxy) Inject(fault Fault, match Match) (remove func()) {
	return p.add(&p.faults, fault, match)
}

// add appends a rule to one of the proxy's lists.
func (p *Proxy) add(rules *[]*rule, fault Fault, match Match) (remove func()) {
	added := &rule{Fault: fault, match: match, removed: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	*rules = append(*rules, added)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(*rules, added); i >= 0 {
			*rules = slices.Delete(*rules, i, i+1)
			close(added.removed)
		}
	}
}

// find returns the first rule that matches, or the zero rule.
func (p *Proxy) find(rules *[]*rule, request *Request) rule {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range *rules {
		if r.match(*request) {
			return *r
		}
	}
	return rule{}
}

func refuse(w http.ResponseWriter, request *Request, code int) {
	status := apierrors.NewGenericServerResponse(code, request.Verb,
		schema.GroupResource{Resource: request.Resource}, request.Name, "", 0, false).ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	status.Message = "refused by the sandbox"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status) // The client may be gone.
}

func expire(w http.ResponseWriter) {
	status := apierrors.NewResourceExpired("expired by the sandbox").ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusOK)
	event := metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Object: &status}}
	_ = json.NewEncoder(w).Encode(event) // The client may be gone.
}
