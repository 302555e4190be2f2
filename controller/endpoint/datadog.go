package endpoint

import (
	"net/url"
	"strings"

	"github.com/stackshift-io/stackshift/core/analysis/httprule"
	"github.com/stackshift-io/stackshift/core/model"
)

// checkKeysStayHidden keeps an endpoint with Datadog's keys to the API for queries, unless its URL names another.
// The same keys may open the API that lists keys, and a web metric could read that reply through its conditions.
func (e *Endpoint) checkKeysStayHidden(target *url.URL) error {
	const queries = "api/v2/query/"
	if strings.Contains(e.prefix(), "/api/") || strings.HasPrefix(target.EscapedPath(), e.prefix()+queries) {
		return nil
	}
	for name := range e.config.HeaderFiles {
		if httprule.Matches(name, "dd-api-key", "dd-application-key") {
			return model.SafeError("an endpoint with Datadog's keys takes only paths below " + queries +
				": have the operator add an endpoint whose url names the other API")
		}
	}
	return nil
}
