package measure

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prommodel "github.com/prometheus/common/model"

	"github.com/stackshift-io/stackshift/core/model"
)

const errNotPrometheus = failure("the reply is no scalar or instant vector of Prometheus")

// query is the Prometheus provider.
func (e *Endpoint) query(ctx context.Context, queries []string, at time.Time) ([][]float64, error) {
	series := make([][]float64, len(queries))
	for i, query := range queries {
		client := &promClient{endpoint: e}
		value, warnings, _, err := promv1.NewAPI(client).Query(ctx, query, at)
		if refusal, is := errors.AsType[*promv1.Error](err); is {
			return nil, refusalFailure(refusal.Type, client.status)
		} else if err != nil {
			return nil, err
		}
		// Prometheus 2 sends its hints on style as warnings.
		if slices.ContainsFunc(warnings, func(warning string) bool { return !strings.HasPrefix(warning, "PromQL info:") }) {
			return nil, failure("the reply has warnings, so it may be partial: run the query by hand to see them")
		}
		if series[i], err = samples(value); err != nil {
			return nil, err
		}
	}
	return series, nil
}

// refusalFailure does not repeat the type of the error, since even that is text of the reply.
func refusalFailure(kind promv1.ErrorType, status int) error {
	switch {
	case kind == promv1.ErrBadData:
		return failure("Prometheus refused the query as invalid: run it by hand to see why")
	case kind == promv1.ErrExec:
		return failure("Prometheus could not execute the query: run it by hand to see why")
	case status/100 != 2:
		return statusFailure(status)
	}
	return errNotPrometheus
}

func samples(value prommodel.Value) ([]float64, error) {
	switch value := value.(type) {
	case *prommodel.Scalar:
		return []float64{float64(value.Value)}, nil
	case prommodel.Vector:
		if len(value) > model.MaxValues {
			return nil, errTooMany
		}
		values := make([]float64, len(value))
		for i, sample := range value {
			if sample == nil {
				return nil, errNotPrometheus
			}
			if sample.Histogram != nil {
				return nil, failure("the result is a native histogram: reduce it, as with histogram_quantile")
			}
			values[i] = float64(sample.Value)
		}
		return values, nil
	case prommodel.Matrix:
		return nil, failure("the result is a range vector: reduce it, as with rate or avg_over_time")
	}
	return nil, errNotPrometheus
}

// promClient keeps the library's requests to the limits of an endpoint.
type promClient struct {
	endpoint *Endpoint
	// status is that of the last reply.
	status int
}

func (c *promClient) URL(path string, _ map[string]string) *url.URL {
	target, err := c.endpoint.resolve(path)
	if err != nil {
		return &url.URL{} // send refuses it.
	}
	return target
}

func (c *promClient) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, err := c.endpoint.send(request.WithContext(ctx))
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	c.status = response.StatusCode
	body, err := readBody(response)
	return response, body, err
}
