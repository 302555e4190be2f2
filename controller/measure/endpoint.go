package measure

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// maxReply is the size in bytes of the largest reply, after decompression.
	maxReply       = 1 << 20
	defaultTimeout = 10 * time.Second
	// connectTimeout ends the attempts to connect, which outlive the requests that began them.
	connectTimeout = 15 * time.Second
)

var dialer = net.Dialer{Timeout: connectTimeout}

// Endpoint is a server that probes may ask.
type Endpoint struct {
	config Config
	base   *url.URL

	mutex        sync.Mutex
	certificates certificates
	connections  *http.Transport
}

// NewEndpoint checks a config, and the files that it names. Relative paths count from the folder.
func NewEndpoint(config Config, folder string) (*Endpoint, []FieldError) {
	base, problems := config.validate()
	if problems != nil {
		return nil, problems
	}
	e := &Endpoint{config: config.within(folder), base: base}
	if _, problem := e.config.authorization(); problem != nil {
		problems = append(problems, *problem)
	}
	if _, problem := e.transport(); problem != nil {
		problems = append(problems, *problem)
	}
	if problems != nil {
		return nil, problems
	}
	return e, nil
}

// Endpoints holds endpoints by name.
type Endpoints map[string]*Endpoint

// Known returns what the planner may know of the endpoints.
func (all Endpoints) Known() model.Endpoints {
	known := model.Endpoints{}
	for name, e := range all {
		known[name] = model.Endpoint{Namespaces: e.config.Namespaces}
	}
	return known
}

// Measure answers a probe of a namespace, now.
func (all Endpoints) Measure(ctx context.Context, namespace string, probe *model.Probe) model.Reading {
	reading := model.Reading{ID: probe.ID, At: time.Now()}
	timeout := cmp.Or(probe.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var err error
	switch e := all[probe.Endpoint]; {
	case e == nil || !(model.Endpoints{probe.Endpoint: {Namespaces: e.config.Namespaces}}).Allows(probe.Endpoint, namespace):
		err = failf("this namespace has no endpoint %q", probe.Endpoint)
	case probe.Web != nil:
		reading.Status, reading.Values, err = e.request(ctx, probe.Web)
	default:
		reading.Series, err = e.query(ctx, probe.Queries, reading.At)
	}
	if err != nil {
		return model.Reading{ID: reading.ID, At: reading.At, Error: reason(ctx, err, timeout)}
	}
	return reading
}

// send is the only way out. It uses no http.Client, so that nothing can follow a redirect.
func (e *Endpoint) send(request *http.Request) (*http.Response, error) {
	if !e.contains(request.URL) {
		return nil, errOutside
	}
	transport, problem := e.transport()
	if problem != nil {
		return nil, problem
	}
	authorization, problem := e.config.authorization()
	if problem != nil {
		return nil, problem
	}
	request.Header.Set("User-Agent", cmp.Or(request.Header.Get("User-Agent"), "stackset-controller"))
	for name, value := range e.config.Headers {
		request.Header.Set(name, value)
	}
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if code := response.StatusCode; code/100 == 3 && code != http.StatusNotModified {
		response.Body.Close()
		return nil, failf("the reply is a redirect (HTTP %d), which is never followed", code)
	}
	return response, nil
}

// readBody counts what the transport has decompressed.
func readBody(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	if len(body) > maxReply {
		return nil, failf("the reply is larger than %d MiB", maxReply>>20)
	}
	return body, err
}
