// Package ddscalar is for providers whose queries are Datadog's. It fills in a query's
// placeholders, and speaks the API (v2, scalar) that reduces queries over a window of time.
package ddscalar

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// API is the name of the scalar API, for model.MeasurementRequest.
	API = "datadog"
	// DefaultDelay leaves out the newest minute, of which not all data has arrived.
	DefaultDelay = time.Minute
	maxDelay     = time.Hour

	scalarPath = "/api/v2/query/scalar"
	jsonType   = "application/json"

	errNoScalars = model.SafeError("the reply is not one of Datadog's scalar API")
)

// The HTTP statuses that have a meaning of their own in the API.
const (
	statusBadRequest   = 400
	statusUnauthorized = 401
	statusForbidden    = 403
)

// Delay returns the value of a field for the delay, or its default. The error starts with the field.
func Delay(field string, given *metav1.Duration, least time.Duration) (time.Duration, error) {
	if given == nil {
		return DefaultDelay, nil
	}
	if given.Duration < least || given.Duration > maxDelay {
		return 0, fmt.Errorf("%s is %s: give %s to %s", field, given.Duration, least, maxDelay)
	}
	return given.Duration, nil
}

// Window says which time a measurement covers.
type Window interface {
	// Bounds is given the moment at which the measurement began. The window includes from, and not to.
	Bounds(at time.Time) (from, to time.Time)
}

// Call is the model.Call for one query, or for a formula over several. Its result has a float64 for each group.
type Call struct {
	// Queries and Formula have their placeholders filled in.
	Queries []v1.DatadogSeries
	Formula string
	Window  Window
}

type (
	request struct {
		Type       string     `json:"type"`
		Attributes attributes `json:"attributes"`
	}
	attributes struct {
		From     int64     `json:"from"`
		To       int64     `json:"to"`
		Queries  []query   `json:"queries"`
		Formulas []formula `json:"formulas,omitempty"`
	}
	query struct {
		DataSource string               `json:"data_source"`
		Name       string               `json:"name"`
		Query      string               `json:"query"`
		Aggregator v1.DatadogAggregator `json:"aggregator"`
	}
	formula struct {
		Formula string `json:"formula"`
	}
)

// Request posts the queries. The keys are headers of the endpoint, which no call sees.
func (c Call) Request(at time.Time) (model.HTTPRequest, error) {
	from, to := c.Window.Bounds(at)
	asked := attributes{From: from.UnixMilli(), To: to.UnixMilli()}
	for _, series := range c.Queries {
		asked.Queries = append(asked.Queries,
			query{DataSource: "metrics", Name: series.Name, Query: series.Query, Aggregator: series.Aggregator})
	}
	if c.Formula != "" {
		asked.Formulas = []formula{{c.Formula}}
	}
	body, err := json.Marshal(map[string]request{"data": {Type: "scalar_request", Attributes: asked}})
	return model.HTTPRequest{
		Method: "POST", Path: scalarPath, Body: string(body), ContentType: jsonType, Accept: jsonType,
		Idempotent: true, ReadBody: model.ReadOnSuccess,
	}, err
}

// envelope is what is read of a reply with the status 2xx.
type envelope struct {
	Data *struct {
		Attributes *struct {
			Columns []column `json:"columns"`
		} `json:"attributes"`
	} `json:"data"`
	// Errors is a text or a list.
	Errors any `json:"errors"`
}

type column struct {
	Type   string          `json:"type"`
	Values json.RawMessage `json:"values"`
}

// Decode returns the numbers of the only column that has any. A group without data has no value.
func (Call) Decode(reply model.HTTPReply) ([]any, error) {
	if !reply.Succeeded() {
		return nil, refusal(reply.Status)
	}
	var body envelope
	if json.Unmarshal(reply.Body, &body) != nil {
		return nil, errNoScalars
	}
	// Data beside an error may be partial, and no data beside one is not a lack of data.
	if hasErrors(body.Errors) {
		return nil, model.SafeError("Datadog reports an error in its reply: run the query by hand to see it")
	}
	if body.Data == nil || body.Data.Attributes == nil {
		return nil, errNoScalars
	}
	columns := slices.DeleteFunc(body.Data.Attributes.Columns, func(c column) bool { return c.Type == "group" })
	switch {
	case len(columns) == 0:
		return nil, nil
	case len(columns) > 1:
		return nil, model.SafeError("the reply has several columns of numbers: put one query into each item of queries")
	case columns[0].Type != "number":
		return nil, errNoScalars
	}
	return numbers(columns[0].Values)
}

func refusal(status int) error {
	switch status {
	case statusBadRequest:
		return model.SafeError("Datadog refused the query as invalid: run it by hand to see why")
	case statusUnauthorized, statusForbidden:
		return model.SafeErrorf("Datadog refused the keys (HTTP %d): "+
			"check the endpoint's site, and its headers DD-API-KEY and DD-APPLICATION-KEY", status)
	}
	return model.StatusError(status)
}

func hasErrors(field any) bool {
	if list, isList := field.([]any); isList {
		return len(list) > 0
	}
	return field != nil && field != ""
}

func numbers(column json.RawMessage) ([]any, error) {
	var rows []*float64
	if column != nil && json.Unmarshal(column, &rows) != nil {
		return nil, errNoScalars
	}
	if len(rows) > model.MaxValues {
		return nil, model.ErrTooManyValues
	}
	var values []any
	for _, row := range rows {
		if row != nil {
			values = append(values, *row)
		}
	}
	return values, nil
}
