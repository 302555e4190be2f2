package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/controller/endpoint"
)

// endpointsFile is one document of --analysis-endpoints.
type endpointsFile struct {
	Endpoints []endpoint.Config `json:"endpoints"`
}

// readEndpoints reports all that is wrong at once, so that one restart is enough.
func readEndpoints(path string) (endpoint.Set, error) {
	if path == "" {
		return nil, nil
	}
	documents, err := document.Read(path, os.Stdin)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s is empty: list the servers under endpoints, or write endpoints: []", path)
	}
	endpoints := endpoint.Set{}
	// places tells where each name was given, for the message about one that is given twice.
	places := map[string]string{}
	var problems []error
	for _, d := range documents {
		file, err := decodeEndpoints(d)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		for i, config := range file.Endpoints {
			at := fmt.Sprintf("endpoints[%d]", i)
			if first, taken := places[config.Name]; taken && config.Name != "" {
				problems = append(problems, d.Errorf(at+".name", "%q is also the name of %s: rename one", config.Name, first))
			}
			created, faults := endpoint.New(config, filepath.Dir(d.File))
			for _, fault := range faults {
				problems = append(problems, d.Errorf(at+"."+fault.Field, "%s", fault.Message))
			}
			endpoints[config.Name] = created
			places[config.Name] = at + " at " + d.Position()
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return endpoints, nil
}

// decodeEndpoints takes a bare "namespaces:" for an empty list, which is refused. As an
// absent field, commenting out the last namespace would open the endpoint to all.
func decodeEndpoints(d document.Document) (file endpointsFile, err error) {
	var written struct {
		Endpoints []map[string]json.RawMessage `json:"endpoints"`
	}
	if err := d.Decode(&file); err != nil {
		return file, err
	}
	if err := d.Decode(&written); err != nil {
		return file, err
	}
	for i, fields := range written.Endpoints {
		if string(fields["namespaces"]) == "null" {
			file.Endpoints[i].Namespaces = []string{}
		}
	}
	return file, nil
}
