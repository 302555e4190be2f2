package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Endpoints is what the planner knows of the servers that the operator has named.
// It never sees an address or a credential.
type Endpoints map[string]Endpoint

// Allows reports whether an endpoint exists, and a namespace may use it.
func (e Endpoints) Allows(name, namespace string) bool {
	endpoint, exists := e[name]
	return exists && endpoint.Allows(namespace)
}

// Endpoint is one of the operator's servers.
type Endpoint struct {
	// Namespaces may use the endpoint. If there are none, all may.
	Namespaces []string
}

// Allows reports whether a namespace may use the endpoint.
func (e Endpoint) Allows(namespace string) bool {
	return len(e.Namespaces) == 0 || slices.Contains(e.Namespaces, namespace)
}

// MeasurementID names one measurement. It stays the same until the measurement is recorded, so none counts twice.
// Providers hash its JSON into the names of the objects that they make, so its fields must keep their names.
type MeasurementID struct {
	Experiment types.UID
	// Metric is a position in the experiment's status, and Taken the number of measurements before this one.
	Metric, Taken int32
}

// MeasurementRequest asks the controller to make some calls to an endpoint. It is answered by a Reading.
type MeasurementRequest struct {
	ID        MeasurementID
	NotBefore time.Time

	Endpoint string
	// API names what the endpoint is expected to speak. It labels the controller's own metrics of measurements.
	API string
	// Timeout is for all the calls together. It is zero for DefaultMeasurementTimeout.
	Timeout time.Duration
	// Calls are made in order, and the first that fails ends the measurement.
	Calls []Call
}

// DefaultMeasurementTimeout is the time that a measurement may take, unless its request says otherwise.
const DefaultMeasurementTimeout = 10 * time.Second

// TimeLimit returns the time that the measurement may take.
func (r *MeasurementRequest) TimeLimit() time.Duration {
	return cmp.Or(r.Timeout, DefaultMeasurementTimeout)
}

// Call describes one HTTP request, and decodes the reply to it. Both methods are pure: the controller does all the
// sending, so no provider sees an address or a credential. The text of an error reaches a status only if the error
// is a SafeError or a StatusError.
type Call interface {
	// Request is given the moment at which the measurement began, which is the same for all of its calls.
	Request(at time.Time) (HTTPRequest, error)
	// Decode returns the result: at most MaxValues values, or none if the endpoint has no data.
	// It is not given a reply that tells of a rate limit.
	Decode(reply HTTPReply) ([]any, error)
}

// HTTPRequest is a request without the parts that the endpoint adds: the host, a base path and credentials.
type HTTPRequest struct {
	Method string
	// Path is escaped, relative to the endpoint's, and may end in a query.
	Path string
	Body string
	// ContentType and Accept are the provider's own headers.
	ContentType, Accept string
	// Headers come from a template, so they are refused if they are the endpoint's to set.
	Headers map[string]string
	// Idempotent lets the request be sent again, whatever its method, if an idle connection turns out to be closed.
	Idempotent bool

	// ReadBody says of which replies Decode needs the body.
	ReadBody ReadBody
	// DecodeCost is how many times over Decode may go through the body as a tree, which takes many times the memory
	// of its text. The controller lets only a few large trees be decoded at once.
	DecodeCost int

	// Fallback is sent in this request's place if the reply has one of the statuses in FallbackOn.
	Fallback   *HTTPRequest
	FallbackOn []int
}

// ReadBody says of which replies the body is read. One that is not read cannot be too slow or too large.
type ReadBody int

// The values of ReadBody.
const (
	ReadAlways ReadBody = iota
	ReadOnSuccess
	ReadNever
)

// HTTPReply is an endpoint's reply. It is never a redirect, and its body is decompressed and of bounded size.
type HTTPReply struct {
	Status int
	Header map[string][]string
	Body   []byte
}

// Succeeded reports whether the status is 2xx.
func (r HTTPReply) Succeeded() bool { return r.Status/100 == 2 }

// Reading is the answer to a MeasurementRequest. It becomes a measurement when a plan judges and records it.
type Reading struct {
	ID MeasurementID
	// At is when the measurement began.
	At time.Time
	// Error is a short reason, with nothing of a reply or of a credential. If it is set, there are no Results.
	Error string
	// Throttled, beside an Error, means that the endpoint has put the measurement off because of a rate limit.
	Throttled bool
	// RetryAt is until when a throttling endpoint has asked to be left alone. It is zero if it has not said.
	RetryAt time.Time
	// Results holds what each call has decoded.
	Results [][]any
}

// MaxValues is how many values the result of one call may have.
const MaxValues = 1000

// ErrTooManyValues is for a result with more than MaxValues values.
var ErrTooManyValues = SafeErrorf("the result has more than %d values: narrow or aggregate it", MaxValues)

// SafeError is an error whose text may go into a status, because it quotes no reply, credential or address.
type SafeError string

func (e SafeError) Error() string { return string(e) }

// SafeErrorf formats a SafeError.
func SafeErrorf(format string, args ...any) error { return SafeError(fmt.Sprintf(format, args...)) }

// StatusError is the status of a reply from which no result can be had.
type StatusError int

func (e StatusError) Error() string { return fmt.Sprintf("the reply is HTTP %d", int(e)) }
