package analysis

import (
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAMetricThatCannotWorkIsRefused(t *testing.T) {
	const once, webAt = "successCondition: result < 1", "web: {endpoint: main, "
	for metric, words := range map[string]string{
		once:                              "it needs one provider",
		judged + aJob:                     "it needs one provider",
		judged + "interval: 1ms":          "interval is 1ms: give 100ms or more",
		judged + "count: 2":               "interval is missing",
		judged + "failureLimit: 1":        "failureLimit is 1 and count is 1, so the metric cannot fail",
		query:                             "both missing, so the metric cannot fail",
		query + "successCondition: res <": "successCondition does not compile",

		judged + "interval: 4m, failureLimit: 3":                   "the duration has room for no more",
		judged + "interval: 1m, initialDelay: 9m, failureLimit: 2": "the duration has room for no more",

		query + "failureCondition: result + 1.0":                             "failureCondition gives a double",
		query + "successCondition: 1 < 2":                                    "neither result nor results",
		query + "successCondition: result < double(args.limt)":               "reads args.limt, which is no argument",
		query + `successCondition: "results.all(a, results.all(b, a <= b))"`: "may cost more than the limit",
		`prometheus: {endpoint: main, query: ""}, ` + once:                   "prometheus.query: it is empty",
		`prometheus: {endpoint: none, query: up}, ` + once:                   `endpoint "none" is not one that this namespace may use`,
		`prometheus: {endpoint: theirs, query: up}, ` + once:                 `endpoint "theirs" is not one that this namespace may use`,
		`prometheus: {endpoint: main, query: "{{stable.name}}"}, ` + once:    "{{stable.name}} is unknown or has no value here",
		`prometheus: {endpoint: main, query: "{{args.x}}"}, ` + once:         "{{args.x}} is no argument",
		`prometheus: {endpoint: main, query: "{{namespace"}, ` + once:        "a {{ has no }}",
		`prometheus: {endpoint: main, query: "{{namespace}}"}, ` + once:      "is outside quotes",
		`prometheus: {endpoint: main, query: '"\{{namespace}}"'}, ` + once:   "follows a backslash",
		webAt + `timeout: 2m}`:                                               "web.timeout is 2m0s",
		webAt + `path: /a/%2e%2e/b}`:                                         "web.path: it has a .. segment",
		webAt + `path: //localhost/a}`:                                       "web.path: it must be a path",
		webAt + `path: "http://localhost/a"}`:                                "web.path: it must be a path",
		webAt + `body: "{"}`:                                                 "web.body: it is not JSON",
		webAt + `body: "[{{namespace}}]"}`:                                   "web.body: {{namespace}} is outside quotes",
		webAt + `headers: {Host: a}}`:                                        `web.headers has "Host"`,
		webAt + `headers: {X-A: "a\nb"}}`:                                    "web.headers.X-A: it has a control character",
		webAt + `jsonPath: "{.a["}, ` + once:                                 "web.jsonPath is not one expression",
		webAt + `jsonPath: "{.a}{.b}"}, ` + once:                             "web.jsonPath is not one expression",
		webAt + `jsonPath: "{..a..b}"}, ` + once:                             "web.jsonPath is too costly",
		webAt + `jsonPath: "{.a[*].b[0:2]}"}, ` + once:                       "web.jsonPath has a slice",
		webAt + `headers: {Cookie: a}}`:                                      `web.headers has "Cookie"`,
		webAt + `headers: {X-Forwarded-For: a}}`:                             `web.headers has "X-Forwarded-For"`,
		webAt + `path: /a/%252e%252e/b}`:                                     "web.path: it has a .. segment",
		webAt + `path: /a/%ff}`:                                              "web.path: it has an escape",
		webAt + `jsonPath: "{{namespace}}"}, ` + once:                        "web.jsonPath takes no placeholder",
		webAt + `jsonPath: a}`:                                               "both missing",
		webAt + `path: /a}, ` + once:                                         "web.jsonPath is not set",
		aJob + once:                                                          "a Job either completes or fails",
		`job: {template: {}}`:                                                "containers is empty",
		strings.Replace(aJob, "{", "{activeDeadlineSeconds: 0, ", 1):         "job.activeDeadlineSeconds is 0",
		compared + "count: 1":                                                "first look only notes the counters",
		compared + "failureLimit: 1":                                         "would overrule the comparison",
		compared + "onNoData: Pass":                                          "would overrule the comparison",
		compared + once:                                                      "compare is its own judge",
		strings.Replace(compared, "{", "{alpha: 0.9, ", 1):                   "compare.alpha is 0.9",
		strings.Replace(compared, "c, errors: d", "a, errors: b", 1):         "are the same, so the metric cannot fail",
	} {
		_, err := Freeze(containerWith(templateWith(t, metric)), []v1.AnalysisRef{{Template: "t"}}, someValues(), lasting(10*time.Minute))
		wantError(t, metric, err, `analysis with StackAnalysisTemplate "t": spec.metrics[0] (m): `)
		wantError(t, metric, err, words)
	}
}

func TestAUseOfATemplateIsChecked(t *testing.T) {
	spec := templateWith(t, aJob)
	spec.Args = append(spec.Args, v1.Argument{Name: "a"})
	with := func(args map[string]string) []v1.AnalysisRef { return []v1.AnalysisRef{{Template: "t", Args: args}} }
	for words, refs := range map[string][]v1.AnalysisRef{
		`StackAnalysisTemplate "u": there is no such template`:        {{Template: "u"}},
		`ClusterStackAnalysisTemplate "t": there is no such template`: {{Template: "t", ClusterScope: true}},

		`args lacks "a", which has no default`:           with(nil),
		`args has "b", which the template does not take`: with(map[string]string{"a": "", "b": ""}),
		"args.a has over 1024 bytes":                     with(map[string]string{"a": strings.Repeat("x", 1025)}),
		"the argument a refers to {{args.limit}}":        with(map[string]string{"a": "{{args.limit}}"}),
		"args: {{arms.x.name}} is unknown":               with(map[string]string{"a": "{{arms.x.name}}"}),
		"over 30 metrics":                                slices.Repeat(with(map[string]string{"a": ""}), 31),
	} {
		_, err := Freeze(containerWith(spec), refs, someValues(), Shape{})
		wantError(t, words, err, words)
	}

	spec.Args[1] = v1.Argument{Name: "Limit", Value: new("")}
	_, err := Freeze(containerWith(spec), with(nil), someValues(), Shape{})
	wantError(t, "arguments that differ in case", err, "job would get ARGS_LIMIT twice")
}
