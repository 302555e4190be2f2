package measure

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/stackshift-io/stackshift/core/analysis/webrule"
	"github.com/stackshift-io/stackshift/core/model"
)

// request is the web provider.
func (e *Endpoint) request(ctx context.Context, probe *model.WebProbe) (status int, values []any, err error) {
	var path *webrule.JSONPath
	if probe.JSONPath != "" {
		if path, err = webrule.ParseJSONPath(probe.JSONPath); err != nil {
			return 0, nil, failure(err.Error())
		}
	}
	request, err := e.newRequest(ctx, probe)
	if err != nil {
		return 0, nil, err
	}
	response, err := e.send(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if path == nil {
		return response.StatusCode, nil, nil
	}
	if response.StatusCode/100 != 2 {
		return 0, nil, statusFailure(response.StatusCode)
	}
	body, err := readBody(response)
	if err != nil {
		return 0, nil, err
	}
	values, err = find(ctx, path, body)
	return response.StatusCode, values, err
}

func (e *Endpoint) newRequest(ctx context.Context, probe *model.WebProbe) (*http.Request, error) {
	if !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut}, probe.Method) {
		return nil, failure("the method is not GET, HEAD, POST or PUT")
	}
	target, err := e.resolve(probe.Path)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, probe.Method, target.String(), strings.NewReader(probe.Body))
	if err != nil {
		return nil, failure("the path has a control character: escape it")
	}
	if probe.Body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	if probe.JSONPath != "" {
		request.Header.Set("Accept", "application/json")
	}
	for _, name := range slices.Sorted(maps.Keys(probe.Headers)) {
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(probe.Headers[name]):
			return nil, failf("the header %.64q has a bad name, or a value that is not one line of text", name)
		case e.reserves(name):
			return nil, failf("a template may not set the header %.64q", name)
		}
		request.Header.Set(name, probe.Headers[name])
	}
	return request, nil
}
