package web_test

import (
	"encoding/json"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/httprule"
	"github.com/stackshift-io/stackshift/core/analysis/web"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// expand returns the call for a request whose placeholders have an awkward value.
func expand(t *rapid.T, spec v1.WebRequest) (value string, call web.Call, err error) {
	value, scope := analysistest.Awkward(t)
	request, err := web.Provider{}.Request(&analysis.Metric{Spec: &v1.AnalysisMetric{Web: &spec}, Placeholders: scope})
	if err != nil {
		return value, web.Call{}, err
	}
	return value, request.Calls[0].(web.Call), nil
}

func TestAValueStaysTextInABody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, call, err := expand(t, v1.WebRequest{Body: `{"it's \"#":["{{args.a}}"]}`})
		var decoded map[string][]string
		want := map[string][]string{`it's "#`: {value}}
		if err != nil || json.Unmarshal([]byte(call.Body), &decoded) != nil || !reflect.DeepEqual(decoded, want) {
			t.Fatalf("the body is %s: %v", call.Body, err)
		}
	})
}

func TestAValueStaysTextInAHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, call, err := expand(t, v1.WebRequest{Headers: map[string]string{"X-A": "a {{args.a}}"}})
		if strings.ContainsFunc(value, unicode.IsControl) {
			analysistest.WantError(t, value, err, "control character")
		} else if err != nil || call.Headers["X-A"] != "a "+value {
			t.Fatalf("the headers are %q: %v", call.Headers, err)
		}
	})
}

func TestAValueStaysTextInAPath(t *testing.T) {
	climbs := regexp.MustCompile(`(^|[/\\;])\.\.($|[/\\;])`)
	rapid.Check(t, func(t *rapid.T) {
		value, call, err := expand(t, v1.WebRequest{Path: "/a/{{args.a}}/b?c={{args.a}}&d=1"})
		// Beside a plain .. segment, the provider refuses what only some servers would take for one, such as "..?".
		if climbs.MatchString(value) || httprule.Climbs(value) {
			analysistest.WantError(t, value, err, ".. segment")
			return
		}
		parsed, parseErr := url.Parse(call.Path)
		if err != nil || parseErr != nil {
			t.Fatalf("the path is %q: %v, %v", call.Path, err, parseErr)
		}
		oneSegment := parsed.Path == "/a/"+value+"/b" && strings.Count(parsed.EscapedPath(), "/") == 3
		oneParameter := len(parsed.Query()) == 2 && parsed.Query().Get("c") == value
		if !oneSegment || !oneParameter {
			t.Fatalf("the path is %q", call.Path)
		}
	})
}
