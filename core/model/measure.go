package model

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Endpoints is what the planner knows of the servers that the operator has named. It never sees an address or a credential.
type Endpoints map[string]Endpoint

// Endpoint is one of them.
type Endpoint struct {
	// Namespaces may use the endpoint. If there are none, all may.
	Namespaces []string
}

// Allows reports whether a namespace may use an endpoint.
func (e Endpoints) Allows(name, namespace string) bool {
	endpoint, exists := e[name]
	return exists && (len(endpoint.Namespaces) == 0 || slices.Contains(endpoint.Namespaces, namespace))
}

// ProbeID names one measurement. It stays the same until the measurement is recorded, so none counts twice.
type ProbeID struct {
	Experiment types.UID
	// Metric is a position in the experiment's status, and Taken the number of measurements before this one.
	Metric, Taken int32
}

// Probe is a measurement that a plan wants. Its placeholders are filled in. It has either Queries or Web.
type Probe struct {
	ID        ProbeID
	NotBefore time.Time
	Endpoint  string
	Timeout   time.Duration

	// Queries are instant PromQL queries, all for the same instant.
	Queries []string
	Web     *WebProbe
}

// WebProbe is an HTTP request.
type WebProbe struct {
	Method string
	// Path is escaped, relative to the endpoint's, and may end in a query.
	Path    string
	Headers map[string]string
	Body    string
	// JSONPath is in braces, or empty if only the status matters.
	JSONPath string
}

// Reading is the answer to a probe.
type Reading struct {
	ID ProbeID
	// At is when the measurement began.
	At time.Time
	// Error is a short reason, with nothing of the reply or of a credential. If it is set, the rest is not.
	Error string

	// Series has the values of each query.
	Series [][]float64
	// Status is that of a web reply. With a JSONPath it is always 2xx, and Values is what that matched, as encoding/json decodes it.
	Status int
	Values []any
}

// MaxValues is how many values one query or JSONPath may give.
const MaxValues = 1000
