package measure

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
)

func result(kind, value string) string {
	return fmt.Sprintf(`{"status": "success", "data": {"resultType": %q, "result": %s}}`, kind, value)
}

func vector(samples ...string) string {
	for i, value := range samples {
		samples[i] = fmt.Sprintf(`{"metric": {"pod": "%d"}, "value": [1.5, %q]}`, i, value)
	}
	return result("vector", "["+strings.Join(samples, ",")+"]")
}

func TestPrometheusReplies(t *testing.T) {
	with := func(field, text string) string { return fmt.Sprintf(`{%q: [%q], `, field, text) + vector("1")[1:] }
	refusal := func(kind string) string {
		return fmt.Sprintf(`{"status": "error", "errorType": %q, "error": %q}`, kind, secret)
	}
	for name, test := range map[string]struct {
		status int
		body   string
		want   model.Reading
	}{
		"scalar":           {200, result("scalar", `[1.5, "0.25"]`), series([]float64{0.25})},
		"vector":           {200, vector("3", "1e-9"), series([]float64{3, 1e-9})},
		"empty vector":     {200, vector(), series([]float64{})},
		"NaN and infinity": {200, vector("NaN", "+Inf", "-Inf"), series([]float64{math.NaN(), math.Inf(1), math.Inf(-1)})},
		"the most series":  {200, vector(slices.Repeat([]string{"1"}, model.MaxValues)...), series(slices.Repeat([]float64{1}, model.MaxValues))},
		"one more":         {200, vector(slices.Repeat([]string{"1"}, model.MaxValues+1)...), fails("more than 1000 values")},
		"matrix":           {200, result("matrix", `[]`), fails("range vector")},
		"string":           {200, result("string", `[1, "`+secret+`"]`), fails("no scalar or instant vector")},
		"histogram":        {200, result("vector", `[{"metric": {}, "histogram": [1, {"count": "1", "sum": "1"}]}]`), fails("native histogram")},
		"null sample":      {200, result("vector", `[null]`), fails("no scalar or instant vector")},
		"no number":        {200, vector(secret), fails("no scalar or instant vector")},
		"partial":          {200, with("warnings", "store "+secret+" is down"), fails("partial")},
		"a hint":           {200, with("infos", "might not be a counter"), series([]float64{1})},
		"an old hint":      {200, with("warnings", "PromQL info: might not be a counter"), series([]float64{1})},
		"bad query":        {400, refusal("bad_data"), fails("invalid")},
		"failed query":     {422, refusal("execution"), fails("could not execute")},
		"unknown refusal":  {400, refusal(secret), fails("HTTP 400")},
		"refusal with 200": {200, refusal(secret), fails("no scalar or instant vector")},
		"server error":     {500, secret, fails("HTTP 500")},
		"login page":       {200, "<html>" + secret, fails("no scalar or instant vector")},
		"other JSON":       {200, `{}`, fails("no scalar or instant vector")},
		"no content":       {204, ``, fails("no scalar or instant vector")},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, at(t, serve(t, replying(test.status, test.body))), queries("up"), test.want)
		})
	}
}

func TestQueriesArriveUnchangedForTheSameInstant(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		t.Run("a server that takes only "+method, func(t *testing.T) {
			texts, instants := []string{`up{a="\"b\" & c=d#e+f%20'"}`, "ü\n;time=1"}, make(chan string, 2)
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != method || r.URL.Path != "/prom/api/v1/query" {
					w.WriteHeader(http.StatusMethodNotAllowed)
					return
				}
				instants <- r.FormValue("time")
				replying(200, vector(strconv.Itoa(slices.Index(texts, r.FormValue("query")))))(w, r)
			})
			check(t, at(t, url+"/prom/"), queries(texts...), series([]float64{0}, []float64{1}))
			close(instants)
			if first, second := <-instants, <-instants; first == "" || first != second {
				t.Errorf("the instants are %q and %q", first, second)
			}
		})
	}
}
