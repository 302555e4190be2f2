package main

import (
	"github.com/stackshift-io/stackshift/cmd/internal/reload"
	"github.com/stackshift-io/stackshift/controller/endpoint"
)

type (
	endpointEntries = reload.Entries[*endpoint.Endpoint]
	endpointsFile   = reload.File[endpointEntries]
)

// openEndpoints reads the file of --analysis-endpoints.
func openEndpoints(path string) (*endpointsFile, error) {
	return reload.Open(path, reload.List[endpoint.Config, *endpoint.Endpoint]{Key: "endpoints", New: endpoint.New}.Parse)
}
