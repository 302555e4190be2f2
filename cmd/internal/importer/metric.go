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
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/httprule"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const setOnEndpoint = "it is the operator's to set, on the endpoint"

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

// fitName turns any text into a DNS label of at most maxLength characters.
func fitName(text string, maxLength int) string {
	name := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return model.Fit(cmp.Or(name, "unnamed"), maxLength)
}

func takeName(f field, maxLength int) string { return fitName(take[string](f), maxLength) }

// readMetric converts a metric, and returns the endpoint that it needs, if any.
// It fails unless the new metric is certain to pass and fail as the old one did.
func (c *conversion) readMetric(f field, args []v1.Argument) (v1.AnalysisMetric, *Endpoint, error) {
	metric := v1.AnalysisMetric{Name: takeName(f.at("name"), validation.DNS1123LabelMaxLength)}
	scheduleErr := readSchedule(f, &metric)
	success, failure := f.at("successCondition"), f.at("failureCondition")
	endpoint, providerErr := c.readProvider(f.at("provider"), &metric)
	if err := cmp.Or(providerErr, scheduleErr); err != nil {
		return metric, nil, err
	}
	if err := readConditions(success, failure, &metric); err != nil {
		return metric, nil, err
	}
	if f.hasUnhandled() {
		return metric, nil, errors.New("it has a field with no counterpart, which may change what it measures")
	}
	return metric, endpoint, checkMetric(metric, args)
}

func (c *conversion) readProvider(provider field, metric *v1.AnalysisMetric) (*Endpoint, error) {
	switch {
	case provider.at("prometheus").isSet():
		return c.readPrometheus(provider.at("prometheus"), metric)
	case provider.at("datadog").isSet():
		return readDatadog(provider.at("datadog"), metric)
	case provider.at("web").isSet():
		return c.readWeb(provider.at("web"), metric)
	case provider.at("job").isSet():
		return nil, readJob(provider.at("job"), metric)
	}
	//nolint:staticcheck // The message begins with a proper name.
	return nil, fmt.Errorf("Stackshift lacks the provider %s", strings.Join(provider.keys(), ", "))
}

func readConditions(success, failure field, metric *v1.AnalysisMetric) (err error) {
	var defaults []string
	read := func(f field) string {
		expr := take[string](f)
		if metric.Datadog != nil {
			plain, found := withoutDefault(expr)
			expr, defaults = plain, append(defaults, found...)
		}
		cel, certain := translateCondition(expr, metric.Web != nil)
		if !certain {
			f.omit("only plain comparisons are certain to mean the same in CEL")
			err = errors.New("its condition was not carried over")
		}
		return cel
	}
	metric.SuccessCondition, metric.FailureCondition = read(success), read(failure)
	if err != nil {
		return err
	}
	return carryDefault(metric, defaults)
}

// checkMetric returns why the controller would refuse a metric, or nil.
// It checks a template that has only this metric, and passes 1 for each argument.
func checkMetric(metric v1.AnalysisMetric, args []v1.Argument) error {
	template := Template{
		TypeMeta: typeMeta("StackAnalysisTemplate"),
		Spec:     v1.AnalysisSpec{Args: args, Metrics: []v1.AnalysisMetric{metric}},
	}
	template.Name = metric.Name
	ref := v1.AnalysisRef{Template: template.Name, Args: map[string]string{}}
	for _, arg := range args {
		ref.Args[arg.Name] = "1"
	}
	_, err := freeze([]Template{template}, []v1.AnalysisRef{ref}, analysis.Lifetime{Background: true})
	// Drop the prefixes that give the metric's path in that template, as the user has never seen it.
	for errors.Unwrap(err) != nil && strings.Contains(err.Error(), "spec.metrics[0]") {
		err = errors.Unwrap(err)
	}
	return err
}

func readSchedule(f field, metric *v1.AnalysisMetric) (err error) {
	fixed := func(name string) field {
		value := f.at(name)
		text := fmt.Sprint(value.value)
		if strings.Contains(text, "{{") || strings.HasPrefix(text, "-") {
			err = fmt.Errorf("its %s is an argument or is turned off, and here it must be a fixed amount", name)
			value.value = nil
		}
		return value
	}
	count := func(name string) int32 {
		value := take[intstr.IntOrString](fixed(name))
		number, parseErr := strconv.ParseInt(value.String(), 10, 32)
		if parseErr != nil {
			f.at(name).fail("is no count: write a whole number")
		}
		return int32(number)
	}
	metric.InitialDelay = takeDuration(fixed("initialDelay"))
	metric.Interval = takeDuration(fixed("interval"))
	metric.Count = count("count")
	metric.FailureLimit = count("failureLimit")
	metric.InconclusiveLimit = count("inconclusiveLimit")
	if f.at("consecutiveErrorLimit").isSet() {
		metric.ConsecutiveErrorLimit = new(count("consecutiveErrorLimit"))
	}
	metric.ConsecutiveSuccessLimit = count("consecutiveSuccessLimit")
	// Argo fails a metric that reaches its count without enough consecutive successes. Here that metric could pass.
	if metric.ConsecutiveSuccessLimit > 0 && metric.Count > 0 {
		err = errors.New("with both count and consecutiveSuccessLimit, it could pass here without the row of successes")
	}
	return err
}

// endpointFor returns an endpoint for an address. It is named after the host, and its URL has no user or query, as
// those may hold credentials.
func (c *conversion) endpointFor(f field, address string) (*Endpoint, error) {
	parsed, err := url.Parse(address)
	isHTTP := err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
	if !isHTTP || strings.Contains(address, "{{") {
		return nil, errors.New("its server is not a fixed http or https address, " +
			"and a metric can ask only an endpoint that the operator has named")
	}
	if parsed.User != nil || parsed.RawQuery != "" {
		f.omit("its user, password and query are not printed: give them to the endpoint")
	}
	endpoint := Endpoint{
		Name: fitName(parsed.Hostname(), validation.DNS1123LabelMaxLength),
		URL:  parsed.Scheme + "://" + parsed.Host + strings.TrimSuffix(parsed.EscapedPath(), "/"),
	}
	nameInUse := slices.ContainsFunc(c.Endpoints, func(other Endpoint) bool {
		return other.Name == endpoint.Name && other.URL != endpoint.URL
	})
	if nameInUse {
		endpoint.Name = fitName(endpoint.Name+"-"+model.Hash(endpoint.URL), validation.DNS1123LabelMaxLength)
	}
	return &endpoint, nil
}

func (c *conversion) readPrometheus(f field, metric *v1.AnalysisMetric) (*Endpoint, error) {
	f.at("authentication").omitUnless(setOnEndpoint, struct{}{}, map[string]struct{}{"oauth2": {}, "sigv4": {}})
	f.at("headers").omit(setOnEndpoint)
	f.at("insecure").omitUnless("an endpoint's certificate is always checked: set tls.caFile", false)
	f.at("timeout").omit("a query has 10 seconds")
	query := take[string](f.at("query"))
	endpoint, err := c.endpointFor(f.at("address"), take[string](f.at("address")))
	if f.at("rangeQuery").isSet() {
		return nil, errors.New("only instant queries are made: aggregate over time in the query")
	}
	if err == nil {
		metric.Prometheus = &v1.PrometheusQuery{Endpoint: endpoint.Name, Query: query}
	}
	return endpoint, err
}

func (c *conversion) readWeb(f field, metric *v1.AnalysisMetric) (*Endpoint, error) {
	f.at("authentication").omitUnless(setOnEndpoint, struct{}{}, map[string]struct{}{"oauth2": {}, "sigv4": {}})
	f.at("insecure").omitUnless("an endpoint's certificate is always checked: set tls.caFile", false)
	web := &v1.WebRequest{
		Method:   oneOf(f.at("method"), "GET", "POST", "PUT"),
		Body:     take[string](f.at("body")),
		JSONPath: take[string](f.at("jsonPath")),
		Timeout:  takeDuration(f.at("timeoutSeconds")),
		Headers:  map[string]string{},
	}
	body := f.at("jsonBody")
	if body.isSet() {
		body.markTaken()
		web.Body = string(encode(body.value))
	}
	for _, header := range f.at("headers").items() {
		name, value := take[string](header.at("key")), take[string](header.at("value"))
		if httprule.Reserved(name) || secretName.MatchString(name) || isCredential(name, value) {
			header.omit(setOnEndpoint)
		} else {
			web.Headers[name] = value
		}
	}
	server, path := splitURL(take[string](f.at("url")))
	if containsCredential(path) || containsCredential(web.Body) || secretInJSON.MatchString(web.Body) {
		return nil, errors.New("its path or body seems to hold a credential, which is not printed")
	}
	endpoint, err := c.endpointFor(f.at("url"), server)
	if err != nil {
		return nil, err
	}
	web.Endpoint = endpoint.Name
	web.Path = path
	metric.Web = web
	return endpoint, nil
}

// splitURL cuts a URL into its server and its path with the query. Both are empty if the text is no URL.
// It does not use url.Parse, as the path may hold placeholders, which must stay as they are written.
func splitURL(text string) (server, path string) {
	parts := webAddress.FindStringSubmatch(text)
	if parts == nil {
		return "", ""
	}
	return parts[1], parts[2]
}

var secretInJSON = regexp.MustCompile(`(?i)` + secretWords + `"\s*:\s*"[^{"]`)

// readJob converts a Job metric. A Job gets its arguments as variables, so each placeholder becomes $(VARIABLE).
// The kubelet expands those only in a container's command, args and env, so a placeholder elsewhere is an error.
func readJob(f field, metric *v1.AnalysisMetric) error {
	f.at("metadata").omitUnless("a Job has only the experiment's label",
		struct{}{}, map[string]any{"creationTimestamp": nil})
	job := take[batchv1.JobSpec](f.at("spec"))
	f.at("spec", "ttlSecondsAfterFinished").omit("the controller removes its Jobs")
	job.TTLSecondsAfterFinished = nil
	fill := func(text *string) {
		*text = placeholder.ReplaceAllStringFunc(*text, func(match string) string {
			return "$(" + variableName("args."+placeholder.FindStringSubmatch(match)[1]) + ")"
		})
	}
	var secrets []string
	for _, arg := range f.object.at("spec", "args").items() {
		if arg.at("valueFrom", "secretKeyRef").isSet() {
			secrets = append(secrets, "$("+variableName("args."+arg.at("name").text())+")")
		}
	}
	for _, container := range slices.Concat(job.Template.Spec.InitContainers, job.Template.Spec.Containers) {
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
	needsSecret := slices.ContainsFunc(secrets, func(variable string) bool { return strings.Contains(text, variable) })
	if placeholder.MatchString(text) || needsSecret {
		return errors.New(
			"a Job gets arguments only as variables, so only in command, args and env, and none from a Secret")
	}
	metric.Job = &job
	return nil
}
