package analysis_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// secret stands for anything of a reply that must not reach a status.
const secret = "hunter2"

// sample is what the conformance suite needs to know of a provider.
type sample struct {
	// metric is valid, names the endpoint main if it names any, and has {{candidate.version}} if it takes placeholders.
	metric string
	// reply returns an endpoint's reply to one call of a measurement, for a candidate that is good or bad.
	reply func(good bool, taken int32, call int) model.HTTPReply
	// finish ends an object that the provider has made, for a candidate that is good or bad.
	finish func(good bool, obj model.Object)
}

func samples() map[string]sample {
	const conditions = ", successCondition: result < 1"
	return map[string]sample{
		"prometheus": {
			metric: `prometheus: {endpoint: main, query: 'up{v="{{candidate.version}}"}'}` + conditions,
			reply:  func(good bool, _ int32, _ int) model.HTTPReply { return scalar(either(good, 0, 10)) },
		},
		"datadog": {
			metric: `datadog: {endpoint: main, ` +
				`queries: [{name: a, aggregator: sum, query: "sum:errors{v:{{candidate.version}}}"}]}` + conditions,
			reply: func(good bool, _ int32, _ int) model.HTTPReply { return datadogColumn(either(good, 0, 10)) },
		},
		"web": {
			metric: `web: {endpoint: main, path: "/{{candidate.version}}", jsonPath: "[*]"}` + conditions,
			reply: func(good bool, _ int32, _ int) model.HTTPReply {
				return model.HTTPReply{Status: http.StatusOK, Body: fmt.Appendf(nil, "[%d]", either(good, 0, 10))}
			},
		},
		"job": {
			metric: aJob,
			finish: func(good bool, obj model.Object) {
				end := either(good, batchv1.JobComplete, batchv1.JobFailed)
				obj.(*batchv1.Job).Status.Conditions = []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue}}
			},
		},
		"compare": {
			metric: strings.Replace(compared, "requests: c", `requests: 'c{v="{{candidate.version}}"}'`, 1),
			reply: func(good bool, taken int32, call int) model.HTTPReply {
				rises := []int{1000, 50, 1000, either(good, 50, 500)}
				return scalar(rises[call] * int(taken))
			},
		},
	}
}

func either[T any](good bool, ifGood, ifBad T) T {
	if good {
		return ifGood
	}
	return ifBad
}

func scalar(value int) model.HTTPReply {
	const body = `{"status": "success", "data": {"resultType": "scalar", "result": [1, "%d"]}}`
	return model.HTTPReply{Status: http.StatusOK, Body: fmt.Appendf(nil, body, value)}
}

func datadogColumn(value any) model.HTTPReply {
	const body = `{"data": {"attributes": {"columns": [{"type": "number", "values": [%v]}]}}}`
	return model.HTTPReply{Status: http.StatusOK, Body: fmt.Appendf(nil, body, value)}
}

// TestConformance holds every provider to what Run and the controller rely on.
func TestConformance(t *testing.T) {
	checks := map[string]func(*testing.T, analysis.Provider, sample){
		"is selected by the field of its name":        checkSelection,
		"gives defaults with which a run ends":        checkDefaults,
		"names the endpoint that it asks":             checkEndpoints,
		"passes a good candidate and fails a bad one": checkVerdicts,
		"passes nothing without an answer":            checkSilence,
		"neither passes nor fails on a rate limit":    checkRateLimit,
		"refuses a placeholder that has no value":     checkPlaceholders,
		"tells nothing of a reply":                    checkSecrecy,
		"makes one object for each measurement":       checkObjects,
		"leaves nothing behind when it is stopped":    checkStop,
	}
	for _, provider := range builtin.Providers() {
		t.Run(provider.Name(), func(t *testing.T) {
			s, exists := samples()[provider.Name()]
			if !exists {
				t.Fatal("the provider has no sample: add one to samples")
			}
			for name, check := range checks {
				t.Run(name, func(t *testing.T) { check(t, provider, s) })
			}
		})
	}
	if len(samples()) != len(builtin.Providers()) {
		t.Error("each sample needs a provider of its own in builtin.Providers")
	}
}

func checkSelection(t *testing.T, provider analysis.Provider, s sample) {
	var fields map[string]any
	if err := json.Unmarshal(change.Encode(analysistest.Metric(t, s.metric).Spec), &fields); err != nil {
		t.Fatal(err)
	}
	if fields[provider.Name()] == nil {
		t.Errorf("the sample has no field %s", provider.Name())
	}
	for name, other := range samples() {
		selected := provider.Selected(&analysistest.Template(t, other.metric).Metrics[0])
		if selected != (name == provider.Name()) {
			t.Errorf("Selected is %t for the sample of %s", selected, name)
		}
	}
}

func checkDefaults(t *testing.T, provider analysis.Provider, s sample) {
	for _, lifetime := range []analysis.Lifetime{{}, analysistest.Lasting(time.Hour), {Background: true}} {
		spec := analysistest.Template(t, s.metric).Metrics[0]
		original := spec.DeepCopy()
		filled := provider.WithDefaults(spec, lifetime)
		if !reflect.DeepEqual(&spec, original) {
			t.Errorf("%+v: the template was changed", lifetime)
		}
		if filled.Count == 0 && filled.Interval == nil {
			t.Errorf("%+v: there is neither a count nor an interval", lifetime)
		}
		if !lifetime.Ends([]v1.FrozenAnalysis{{Metrics: []v1.AnalysisMetric{filled}}}) {
			t.Errorf("%+v: nothing ends the run", lifetime)
		}
		if !reflect.DeepEqual(provider.WithDefaults(filled, lifetime), filled) {
			t.Errorf("%+v: the defaults replace values that are set", lifetime)
		}
	}
}

func checkEndpoints(t *testing.T, provider analysis.Provider, s sample) {
	m := analysistest.Metric(t, s.metric)
	request, err := provider.Request(m)
	if err != nil {
		t.Fatal(err)
	}
	var asked []string
	if request != nil {
		asked = append(asked, request.Endpoint)
		if request.API == "" || len(request.Calls) == 0 {
			t.Errorf("the request lacks its API or its calls: %+v", request)
		}
		for _, name := range []string{"theirs", "none"} {
			metric := strings.ReplaceAll(s.metric, "endpoint: main", "endpoint: "+name)
			analysistest.WantRefused(t, metric, "is not one that this namespace may use")
		}
	}
	if named := provider.Endpoints(m.Spec); !slices.Equal(named, asked) {
		t.Errorf("it names %q, and asks %q", named, asked)
	}
}

// answer makes the calls of a request against a stand-in for the endpoint.
func answer(t *testing.T, request model.MeasurementRequest, reply func(call int) model.HTTPReply) model.Reading {
	t.Helper()
	var reading model.Reading
	for i, call := range request.Calls {
		if _, err := call.Request(request.NotBefore); err != nil {
			t.Fatal(err)
		}
		values, err := call.Decode(reply(i))
		if err != nil {
			return model.Reading{Error: err.Error()}
		}
		reading.Results = append(reading.Results, values)
	}
	return reading
}

// playSample runs a sample to its end. Every pass must leave the provider's input as it was.
func playSample(t *testing.T, s sample, good bool) *player {
	t.Helper()
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, s.metric))
	p.advance()
	for range 200 {
		before := string(change.Encode([]any{p.Status, p.Experiment}))
		requests, set := p.plan()
		if string(change.Encode([]any{p.Status, p.Experiment})) != before {
			t.Fatal("Plan has changed its input")
		}
		switch {
		case p.Status.Phase.Final():
			return p
		case len(set.Writes) > 0:
			for _, made := range p.apply(set) {
				s.finish(good, made)
			}
			p.advance()
		default:
			p.next(func(id model.MeasurementID) model.Reading {
				return answer(t, requests[0], func(call int) model.HTTPReply { return s.reply(good, id.Taken, call) })
			})
		}
	}
	t.Fatalf("the run does not end: %s", p.outcome())
	return nil
}

// apply carries out the writes of a plan, and returns the objects that they have made.
func (p *player) apply(set change.Set) []model.Object {
	var made []model.Object
	for _, write := range set.Writes {
		if write.Verb == change.Create {
			made = append(made, write.Want)
			continue
		}
		p.Experiment.Owned = slices.DeleteFunc(p.Experiment.Owned, func(obj model.Object) bool {
			return obj == write.Live
		})
	}
	p.Experiment.Owned = append(p.Experiment.Owned, made...)
	return made
}

func checkVerdicts(t *testing.T, _ analysis.Provider, s sample) {
	for good, want := range map[bool]v1.Verdict{true: v1.VerdictSuccessful, false: v1.VerdictFailed} {
		p := playSample(t, s, good)
		metric := p.Status.Metrics[0]
		if p.Status.Phase != want || metric.Message == "" {
			t.Errorf("%s (%s), want %s with a message", p.outcome(), metric.Message, want)
		}
		for _, measurement := range metric.Measurements {
			if measurement.At.Before(p.Status.StartedAt) {
				t.Errorf("a measurement has no time of its own: %+v", measurement)
			}
		}
	}
}

// checkSilence has every call fail or find nothing, and makes no object that the provider asks for.
func checkSilence(t *testing.T, _ analysis.Provider, s sample) {
	for _, reading := range []model.Reading{{Error: "no answer"}, {}, {Results: [][]any{nil}}} {
		p := begin(t, analysis.Lifetime{}, analysistest.Template(t, s.metric))
		p.advance()
		p.play(24*time.Hour, func(model.MeasurementID) model.Reading { return reading })
		if p.Status.Phase != v1.VerdictError && p.Status.Phase != v1.VerdictInconclusive {
			t.Errorf("with %+v the run is %s", reading, p.outcome())
		}
	}
}

func checkRateLimit(t *testing.T, provider analysis.Provider, s sample) {
	if len(provider.Endpoints(analysistest.Metric(t, s.metric).Spec)) == 0 {
		t.Skip("the provider asks no endpoint")
	}
	for _, lifetime := range []analysis.Lifetime{{}, analysistest.Lasting(time.Minute), {Background: true}} {
		p := begin(t, lifetime, analysistest.Template(t, s.metric))
		p.play(time.Hour, scripts("t"))
		if p.Status.Phase != v1.VerdictInconclusive || !strings.Contains(p.message, "the endpoint is throttling") {
			t.Errorf("%+v: the run is %s: %s", lifetime, p.outcome(), p.message)
		}
	}
}

func checkPlaceholders(t *testing.T, _ analysis.Provider, s sample) {
	template := analysistest.Template(t, strings.ReplaceAll(s.metric, "candidate.version", "stable.version"))
	if !strings.Contains(s.metric, "{{candidate.version}}") {
		template.Args[0].Value = new("{{stable.version}}")
	}
	_, err := analysistest.Freeze(analysistest.Container(template), analysis.Lifetime{})
	analysistest.WantError(t, s.metric, err, "{{stable.version}} is unknown")
}

func checkSecrecy(t *testing.T, provider analysis.Provider, s sample) {
	m := analysistest.Metric(t, s.metric)
	if len(provider.Endpoints(m.Spec)) == 0 {
		t.Skip("the provider reads no replies")
	}
	bodies := []string{
		"", "null", "{}", secret, `"` + secret + `"`, `["` + secret + `"]`,
		fmt.Sprintf(`{"status": "error", "errorType": %q, "error": %[1]q, "errors": [%[1]q]}`, secret),
		"[" + strings.Repeat("0,", model.MaxValues) + "0]",
	}
	for _, status := range []int{200, 400, 401, 429, 500} {
		for _, body := range bodies {
			reply := model.HTTPReply{Status: status, Header: map[string][]string{"A": {secret}}, Body: []byte(body)}
			p := begin(t, analysis.Lifetime{}, analysistest.Template(t, s.metric))
			requests, _ := p.plan()
			checkDecoding(t, requests[0].Calls, reply)
			p.next(func(model.MeasurementID) model.Reading {
				return answer(t, requests[0], func(int) model.HTTPReply { return reply })
			})
			stored := string(change.Encode(p.Status.Metrics)) + p.message
			if strings.Contains(stored, secret) || p.Status.Metrics[0].Successful > 0 {
				t.Errorf("HTTP %d with %.60s gives %s", status, body, stored)
			}
		}
	}
}

// checkDecoding wants errors of the types whose text the controller passes on, and results of bounded size.
func checkDecoding(t *testing.T, calls []model.Call, reply model.HTTPReply) {
	t.Helper()
	for _, call := range calls {
		values, err := call.Decode(reply)
		if err != nil && !errors.As(err, new(model.SafeError)) && !errors.As(err, new(model.StatusError)) {
			t.Errorf("the error %q is a %[1]T, which the controller would not show", err)
		}
		if len(values) > model.MaxValues {
			t.Errorf("the result has %d values", len(values))
		}
	}
}

func checkObjects(t *testing.T, provider analysis.Provider, s sample) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, s.metric, s.metric))
	p.advance()
	_, first := p.plan()
	_, afterCrash := p.plan()
	if !reflect.DeepEqual(first, afterCrash) {
		t.Error("two plans from one status differ")
	}
	made := p.apply(first)
	if _, isOwner := provider.(analysis.ObjectOwner); isOwner != (len(made) > 0) {
		t.Fatalf("it makes %d objects", len(made))
	}

	kinds := model.NewKinds(provider.Feature())
	keys := map[model.Key]bool{}
	for _, obj := range made {
		key := model.KeyOf(obj)
		info := kinds.Info(key.Kind)
		if !info.OwnedByExperiments || !slices.Contains(info.Writes, model.VerbCreate) ||
			!slices.Contains(info.Writes, model.VerbDelete) {
			t.Errorf("the feature does not let experiments own, create and delete a %s", key.Kind)
		}
		owners := obj.GetOwnerReferences()
		if len(owners) != 1 || owners[0].UID != p.Experiment.UID || keys[key] {
			t.Errorf("%s is not the experiment's, or is made for two metrics", key)
		}
		keys[key] = true
	}
	if _, again := p.plan(); len(again.Writes) > 0 {
		t.Errorf("%s is written again", again.Writes[0].Key())
	}
}

func checkStop(t *testing.T, _ analysis.Provider, s sample) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, s.metric))
	want := p.Start()
	want[0].Phase = v1.VerdictCancelled
	p.advance()
	_, set := p.plan()
	p.apply(set)

	p.Status.Metrics = p.Stop()
	p.Status.Phase = v1.VerdictCancelled
	if difference := cmp.Diff(want, p.Status.Metrics); difference != "" {
		t.Errorf("the status (-want +got):\n%s", difference)
	}
	requests, set := p.plan()
	p.apply(set)
	if len(requests) > 0 || len(p.Experiment.Owned) > 0 {
		t.Errorf("%d requests and %d objects remain", len(requests), len(p.Experiment.Owned))
	}
}
