package endpoint

import (
	"net/http"
	"testing"

	"github.com/stackshift-io/stackshift/core/analysis/web"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestATemplateCanNeitherReadNorSetDatadogsKeys(t *testing.T) {
	folder := t.TempDir()
	writeFile(t, folder, "key", secret)
	address := serve(t, replying(http.StatusOK, ""))
	const scalars = "/api/v2/query/scalar"
	answered, confined := values(http.StatusOK), fails("takes only paths below api/v2/query/")
	for _, c := range []struct {
		base, header string
		call         web.Call
		want         model.Reading
	}{
		{"", "DD-API-KEY", web.Call{Path: scalars}, answered},
		{"/proxy", "DD-API-KEY", web.Call{Path: scalars}, answered},
		{"/api/v1/slo", "DD-API-KEY", web.Call{Path: "/1/history"}, answered},
		{"", "X-Other-Key", web.Call{Path: "/api/v1/api_key"}, answered},
		{"", "DD-API-KEY", web.Call{Path: "/api/v1/api_key"}, confined},
		{"/proxy", "dd-application-key", web.Call{Path: "/api/v2/application_keys"}, confined},
		{"", "DD-API-KEY", web.Call{Path: "/api/v2/query_other"}, confined},
		{"", "DD-API-KEY", web.Call{Path: "/api/v2/query/%2e%2e/api_keys"}, fails("leaves the endpoint's own")},
		{"", "DD-API-KEY", web.Call{Path: scalars, Headers: map[string]string{"dd_api_key": "x"}}, fails("may not set")},
	} {
		config := Config{URL: address + c.base, HeaderFiles: map[string]string{c.header: "key"}}
		check(t, only(t, config, folder), asking(c.call), c.want)
	}
}
