// Package promql is for providers whose queries are PromQL. It fills in
// a query's placeholders, and speaks the HTTP API that evaluates it at an instant.
package promql

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"

	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// API is the name of the query API, for model.MeasurementRequest.
	API = "prometheus"

	queryPath = "/api/v1/query"

	errNoSamples = model.SafeError("the reply is no scalar or instant vector of Prometheus")
)

// The HTTP statuses that have a meaning of their own in the API.
const (
	statusBadRequest       = 400
	statusForbidden        = 403
	statusMethodNotAllowed = 405
	statusUnprocessable    = 422
	statusNotImplemented   = 501
)

// Query is the model.Call for an instant query. Its result has a float64 for each series.
type Query string

// Request posts the query as a form, which may be longer than a URL. It falls back on GET for a proxy that allows no
// more.
func (q Query) Request(at time.Time) (model.HTTPRequest, error) {
	seconds := float64(at.Unix()) + float64(at.Nanosecond())/float64(time.Second)
	form := url.Values{"query": {string(q)}, "time": {strconv.FormatFloat(seconds, 'f', -1, 64)}}.Encode()
	return model.HTTPRequest{
		Method:      "POST",
		Path:        queryPath,
		Body:        form,
		ContentType: "application/x-www-form-urlencoded",
		Idempotent:  true,
		Fallback:    &model.HTTPRequest{Method: "GET", Path: queryPath + "?" + form},
		FallbackOn:  []int{statusForbidden, statusMethodNotAllowed, statusNotImplemented},
	}, nil
}

// envelope is what is read of any reply of the API.
type envelope struct {
	Status    string          `json:"status"`
	ErrorType string          `json:"errorType"`
	Warnings  []string        `json:"warnings"`
	Data      json.RawMessage `json:"data"`
	// IsPartial is how VictoriaMetrics tells that some of its storage nodes did not answer.
	IsPartial bool `json:"isPartial"`
}

// Decode returns the samples of a scalar or an instant vector.
func (Query) Decode(reply model.HTTPReply) ([]any, error) {
	var body envelope
	err := json.Unmarshal(reply.Body, &body)
	if !reply.Succeeded() {
		explained := reply.Status == statusBadRequest || reply.Status == statusUnprocessable
		if !explained || err != nil || body.Status == "success" {
			return nil, model.StatusError(reply.Status)
		}
		return nil, refusal(body.ErrorType, model.StatusError(reply.Status))
	}
	if err != nil {
		return nil, errNoSamples
	}
	if body.Status == "error" {
		return nil, refusal(body.ErrorType, errNoSamples)
	}
	if body.IsPartial {
		return nil, model.SafeError("the reply is partial, as some of the server's storage did not answer")
	}
	if slices.ContainsFunc(body.Warnings, mayBePartial) {
		return nil, model.SafeError("the reply has warnings, so it may be partial: run the query by hand to see them")
	}
	return samples(body.Data)
}

// refusal explains the types of error that it knows. It does not repeat any other, since that is text of the reply.
func refusal(errorType string, otherwise error) error {
	switch errorType {
	case "bad_data":
		return model.SafeError("Prometheus refused the query as invalid: run it by hand to see why")
	case "execution":
		return model.SafeError("Prometheus could not execute the query: run it by hand to see why")
	}
	return otherwise
}

// mayBePartial is false for the hints on style, which version 2 of the server sends as warnings.
func mayBePartial(warning string) bool { return !strings.HasPrefix(warning, "PromQL info:") }

func samples(data json.RawMessage) ([]any, error) {
	var value struct {
		Type   prommodel.ValueType `json:"resultType"`
		Result json.RawMessage     `json:"result"`
	}
	if json.Unmarshal(data, &value) != nil {
		return nil, errNoSamples
	}
	switch value.Type {
	case prommodel.ValScalar:
		var scalar prommodel.Scalar
		if json.Unmarshal(value.Result, &scalar) != nil {
			return nil, errNoSamples
		}
		return []any{float64(scalar.Value)}, nil
	case prommodel.ValVector:
		return vectorSamples(value.Result)
	case prommodel.ValMatrix:
		return nil, model.SafeError("the result is a range vector: reduce it, as with rate or avg_over_time")
	default:
		return nil, errNoSamples
	}
}

func vectorSamples(result json.RawMessage) ([]any, error) {
	var vector prommodel.Vector
	if json.Unmarshal(result, &vector) != nil {
		return nil, errNoSamples
	}
	if len(vector) > model.MaxValues {
		return nil, model.ErrTooManyValues
	}
	var values []any
	for _, sample := range vector {
		if sample == nil {
			return nil, errNoSamples
		}
		if sample.Histogram != nil {
			return nil, model.SafeError("the result is a native histogram: reduce it, as with histogram_quantile")
		}
		values = append(values, float64(sample.Value))
	}
	return values, nil
}
