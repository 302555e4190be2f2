// Package endpoint makes the HTTP calls that plans describe, to the servers that the operator has named.
//
// It knows no provider. Whatever a call asks for, it stays below its endpoint's URL, follows no redirect, reads a
// bounded reply, and fails with words that tell nothing of the reply, the address or a credential.
package endpoint

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// Endpoint is a server that measurements may ask.
type Endpoint struct {
	config    Config
	base      *url.URL
	transport *outbound.Transport
	identity  authenticator
}

// New checks a config, and the files that it names. Relative paths count from the folder.
func New(config Config, folder string) (*Endpoint, []outbound.FieldError) {
	base, found := config.validate()
	if found != nil {
		return nil, found
	}
	e := &Endpoint{config: config.relativeTo(folder), base: base}
	e.transport = outbound.NewTransport(e.config.TLS)
	e.identity = e.config.authenticator()
	found.Note(e.config.setHeaders(http.Header{}))
	found.Note(e.identity.check())
	found.Note(e.transport.Check())
	if found != nil {
		return nil, found
	}
	return e, nil
}

func (e *Endpoint) known() model.Endpoint { return model.Endpoint{Namespaces: e.config.Namespaces} }

// Set holds endpoints by name.
type Set map[string]*Endpoint

// Known returns what the planner may know of the endpoints.
func (s Set) Known() model.Endpoints {
	known := model.Endpoints{}
	for name, e := range s {
		known[name] = e.known()
	}
	return known
}

// Measure answers a request of a namespace, now.
func (s Set) Measure(ctx context.Context, namespace string, request *model.MeasurementRequest) model.Reading {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, request.TimeLimit())
	defer cancel()

	results, err := s.callAll(ctx, namespace, request, began)
	if err != nil {
		reading := model.Reading{ID: request.ID, At: began, Error: explain(ctx, err, request.TimeLimit())}
		if throttled, ok := errors.AsType[*throttledError](err); ok {
			reading.Throttled, reading.RetryAt = true, throttled.retryAt
		}
		return reading
	}
	return model.Reading{ID: request.ID, At: began, Results: results}
}

func (s Set) callAll(
	ctx context.Context, namespace string, request *model.MeasurementRequest, began time.Time,
) ([][]any, error) {
	e := s[request.Endpoint]
	if e == nil || !e.known().Allows(namespace) {
		return nil, model.SafeErrorf("this namespace has no endpoint %q", request.Endpoint)
	}
	var results [][]any
	for _, call := range request.Calls {
		values, err := e.call(ctx, call, began)
		if err != nil {
			return nil, err
		}
		results = append(results, values)
	}
	return results, nil
}
