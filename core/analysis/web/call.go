package web

import (
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

const jsonType = "application/json"

// Call is the model.Call of a web metric, with its placeholders filled in.
type Call struct {
	Method  string
	Path    string
	Headers map[string]string
	Body    string
	// JSONPath is in braces, or empty if only the status matters.
	JSONPath string
}

// Request asks for the reply's body only if a JSONPath is to search it.
func (c Call) Request(time.Time) (model.HTTPRequest, error) {
	request := model.HTTPRequest{
		Method: c.Method, Path: c.Path, Headers: c.Headers, Body: c.Body, ReadBody: model.ReadNever,
	}
	if c.Body != "" {
		request.ContentType = jsonType
	}
	if c.JSONPath == "" {
		return request, nil
	}
	path, err := parseJSONPath(c.JSONPath)
	if err != nil {
		return model.HTTPRequest{}, err
	}
	request.Accept = jsonType
	request.ReadBody = model.ReadOnSuccess
	request.DecodeCost = path.alternatives
	return request, nil
}

// Decode returns what the JSONPath matches. Without one, the only value is the status, as an int.
func (c Call) Decode(reply model.HTTPReply) ([]any, error) {
	if c.JSONPath == "" {
		return []any{reply.Status}, nil
	}
	if !reply.Succeeded() {
		return nil, model.StatusError(reply.Status)
	}
	path, err := parseJSONPath(c.JSONPath)
	if err != nil {
		return nil, err
	}
	return path.find(reply.Body)
}
