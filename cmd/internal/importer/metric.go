package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/webrule"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const forEndpoint = "it is the operator's to set, on the endpoint"

// Endpoint is an entry that the controller's file of endpoints needs.
type Endpoint struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

var (
	notInNames  = regexp.MustCompile(`[^a-z0-9]+`)
	placeholder = regexp.MustCompile(`\{\{\s*args\.([-\w]+)\s*\}\}`)
	webAddress  = regexp.MustCompile(`^([^/]*//[^/?#]*)([^#]*)`)
)

func fitName(text string, most int) string {
	return model.Fit(cmp.Or(strings.Trim(notInNames.ReplaceAllString(strings.ToLower(text), "-"), "-"), "unnamed"), most)
}

func takeName(f field, most int) string { return fitName(take[string](f), most) }

// readMetric fails unless the metric is sure to judge as it did.
func (c *conversion) readMetric(f field, args []v1.Argument) (metric v1.AnalysisMetric, endpoint *Endpoint, err error) {
	metric.Name = takeName(f.at("name"), validation.DNS1123LabelMaxLength)
	err = readSchedule(f, &metric)
	success, failure := f.at("successCondition"), f.at("failureCondition")
	var unfit error
	switch provider := f.at("provider"); {
	case provider.at("prometheus").set():
		endpoint, unfit = c.readPrometheus(provider.at("prometheus"), &metric)
	case provider.at("web").set():
		endpoint, unfit = c.readWeb(provider.at("web"), &metric)
	case provider.at("job").set():
		unfit = readJob(provider.at("job"), &metric)
	default:
		unfit = fmt.Errorf("Stackshift lacks the provider %s", strings.Join(provider.keys(), ", ")) //nolint:staticcheck // It begins with a name.
	}
	if err = cmp.Or(unfit, err); err != nil {
		return metric, nil, err
	}
	for condition, into := range map[*field]*string{&success: &metric.SuccessCondition, &failure: &metric.FailureCondition} {
		var certain bool
		if *into, certain = translateCondition(take[string](*condition), metric.Web != nil); !certain {
			condition.leave("only plain comparisons are certain to mean the same in CEL")
			err = errors.New("its condition was not carried over")
		}
	}
	if err == nil && f.unread() {
		err = errors.New("it has a field with no counterpart, which may change what it measures")
	}
	if err == nil {
		err = checkMetric(metric, args)
	}
	return metric, endpoint, err
}

// checkMetric tries a metric by itself, with a number for each argument.
func checkMetric(metric v1.AnalysisMetric, args []v1.Argument) error {
	template := Template{TypeMeta: typeMeta("StackAnalysisTemplate"), Spec: v1.AnalysisSpec{Args: args, Metrics: []v1.AnalysisMetric{metric}}}
	template.Name = metric.Name
	ref := v1.AnalysisRef{Template: template.Name, Args: map[string]string{}}
	for _, arg := range args {
		ref.Args[arg.Name] = "1"
	}
	_, err := freeze([]Template{template}, []v1.AnalysisRef{ref}, analysis.Shape{Background: true})
	for errors.Unwrap(err) != nil && strings.Contains(err.Error(), "spec.metrics[0]") {
		err = errors.Unwrap(err)
	}
	return err
}

func readSchedule(f field, metric *v1.AnalysisMetric) (err error) {
	fixed := func(name string) field {
		value := f.at(name)
		if text := fmt.Sprint(value.value); strings.Contains(text, "{{") || strings.HasPrefix(text, "-") {
			err = fmt.Errorf("its %s is an argument or is turned off, and here it must be a fixed amount", name)
			value.value = nil
		}
		return value
	}
	count := func(name string) int32 {
		value := take[intstr.IntOrString](fixed(name))
		number, notNumber := strconv.ParseInt(value.String(), 10, 32)
		if notNumber != nil {
			f.at(name).fail("is no count: write a whole number")
		}
		return int32(number)
	}
	metric.InitialDelay, metric.Interval = takeDuration(fixed("initialDelay")), takeDuration(fixed("interval"))
	metric.Count, metric.FailureLimit, metric.InconclusiveLimit = count("count"), count("failureLimit"), count("inconclusiveLimit")
	if f.at("consecutiveErrorLimit").set() {
		metric.ConsecutiveErrorLimit = new(count("consecutiveErrorLimit"))
	}
	// Argo fails a metric whose count ends before such a row. Here it could pass.
	if metric.ConsecutiveSuccessLimit = count("consecutiveSuccessLimit"); metric.ConsecutiveSuccessLimit > 0 && metric.Count > 0 {
		err = errors.New("with both count and consecutiveSuccessLimit, it could pass here without the row of successes")
	}
	return err
}

// endpointFor names an address, without its credentials.
func (c *conversion) endpointFor(f field, address string) (*Endpoint, error) {
	parsed, err := url.Parse(address)
	if err != nil || strings.Contains(address, "{{") || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("its server is not a fixed http or https address, and a metric can ask only an endpoint that the operator has named")
	}
	if parsed.User != nil || parsed.RawQuery != "" {
		f.leave("its user, password and query are not printed: give them to the endpoint")
	}
	endpoint := Endpoint{Name: fitName(parsed.Hostname(), validation.DNS1123LabelMaxLength), URL: parsed.Scheme + "://" + parsed.Host + strings.TrimSuffix(parsed.EscapedPath(), "/")}
	if slices.ContainsFunc(c.Endpoints, func(other Endpoint) bool { return other.Name == endpoint.Name && other.URL != endpoint.URL }) {
		endpoint.Name = fitName(endpoint.Name+"-"+model.Hash(endpoint.URL), validation.DNS1123LabelMaxLength)
	}
	return &endpoint, nil
}

func (c *conversion) readPrometheus(f field, metric *v1.AnalysisMetric) (*Endpoint, error) {
	f.at("authentication").leaveUnless(forEndpoint, struct{}{}, map[string]struct{}{"oauth2": {}, "sigv4": {}})
	f.at("headers").leave(forEndpoint)
	f.at("insecure").leaveUnless("an endpoint's certificate is always checked: set tls.caFile", false)
	f.at("timeout").leave("a query has 10 seconds")
	query := take[string](f.at("query"))
	endpoint, err := c.endpointFor(f.at("address"), take[string](f.at("address")))
	if f.at("rangeQuery").set() {
		return nil, errors.New("only instant queries are made: aggregate over time in the query")
	}
	if err == nil {
		metric.Prometheus = &v1.PrometheusQuery{Endpoint: endpoint.Name, Query: query}
	}
	return endpoint, err
}

func (c *conversion) readWeb(f field, metric *v1.AnalysisMetric) (*Endpoint, error) {
	f.at("authentication").leaveUnless(forEndpoint, struct{}{}, map[string]struct{}{"oauth2": {}, "sigv4": {}})
	f.at("insecure").leaveUnless("an endpoint's certificate is always checked: set tls.caFile", false)
	web := &v1.WebRequest{
		Method: oneOf(f.at("method"), "GET", "POST", "PUT"), Body: take[string](f.at("body")), JSONPath: take[string](f.at("jsonPath")),
		Timeout: takeDuration(f.at("timeoutSeconds")), Headers: map[string]string{},
	}
	if body := f.at("jsonBody"); body.set() {
		body.done()
		web.Body = string(encode(body.value))
	}
	for _, header := range f.at("headers").items() {
		name, value := take[string](header.at("key")), take[string](header.at("value"))
		if webrule.Reserved(name) || secretName.MatchString(name) || isCredential(name, value) {
			header.leave(forEndpoint)
		} else {
			web.Headers[name] = value
		}
	}
	parts := append(webAddress.FindStringSubmatch(take[string](f.at("url"))), "", "", "")
	if web.Path = parts[2]; credentialsIn(web.Path) != nil || credentialsIn(web.Body) != nil || secretInJSON.MatchString(web.Body) {
		return nil, errors.New("its path or body seems to hold a credential, which is not printed")
	}
	endpoint, err := c.endpointFor(f.at("url"), parts[1])
	if err == nil {
		web.Endpoint, metric.Web = endpoint.Name, web
	}
	return endpoint, err
}

var secretInJSON = regexp.MustCompile(`(?i)` + secretWords + `"\s*:\s*"[^{"]`)

// readJob has the kubelet fill the arguments in, which it does in a container's command, args and variables.
func readJob(f field, metric *v1.AnalysisMetric) error {
	f.at("metadata").leaveUnless("a Job has only the experiment's label", struct{}{}, map[string]any{"creationTimestamp": nil})
	job := take[batchv1.JobSpec](f.at("spec"))
	f.at("spec", "ttlSecondsAfterFinished").leave("the controller removes its Jobs")
	job.TTLSecondsAfterFinished = nil
	fill := func(text *string) {
		*text = placeholder.ReplaceAllStringFunc(*text, func(match string) string {
			return "$(" + variableName("args."+placeholder.FindStringSubmatch(match)[1]) + ")"
		})
	}
	var secrets []string
	for _, arg := range f.object.at("spec", "args").items() {
		if arg.at("valueFrom", "secretKeyRef").set() {
			secrets = append(secrets, "$("+variableName("args."+arg.at("name").text())+")")
		}
	}
	for _, container := range slices.Concat[[]corev1.Container](job.Template.Spec.InitContainers, job.Template.Spec.Containers) {
		for _, words := range [][]string{container.Command, container.Args} {
			for i := range words {
				fill(&words[i])
			}
		}
		for i := range container.Env {
			fill(&container.Env[i].Value)
		}
	}
	text := string(encode(job))
	if placeholder.MatchString(text) || slices.ContainsFunc(secrets, func(variable string) bool { return strings.Contains(text, variable) }) {
		return errors.New("a Job gets arguments only as variables, so only in command, args and env, and none from a Secret")
	}
	metric.Job = &job
	return nil
}
