package router

import (
	"fmt"
	"net/http"
	"net/netip"
)

// Resolver returns the loopback address that stands for a pod's address.
type Resolver func(pod netip.Addr) (address string, ok bool)

// podTransport is Skipper's only way out. Whatever is not a live pod is an
// error and is never dialled.
type podTransport struct {
	resolve Resolver
	next    http.RoundTripper
}

func (t podTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if pod, err := netip.ParseAddr(request.URL.Hostname()); err == nil {
		if address, ok := t.resolve(pod); ok {
			request = request.Clone(request.Context())
			request.URL.Host = address
			return t.next.RoundTrip(request)
		}
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, fmt.Errorf("no pod answers at %s", request.URL.Host)
}
