package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// flaggerMetricsServer is the default of Flagger's flag for it.
const flaggerMetricsServer = "http://prometheus:9090"

var flaggerVariable = regexp.MustCompile(`\{\{-?\s*([\w.]+)\s*-?\}\}`)

// istioQueries stand for Flagger's two built-in metrics: a percentage of the requests, and milliseconds.
var istioQueries = map[string]string{
	"request-success-rate": `100 * sum(rate(istio_requests_total{` + istioCandidate +
		`,response_code!~"5.."}[{{interval}}])) / sum(rate(istio_requests_total{` + istioCandidate + `}[{{interval}}]))`,
	"request-duration": `histogram_quantile(0.99, sum by (le) (rate(istio_request_duration_milliseconds_bucket{` +
		istioCandidate + `}[{{interval}}])))`,
}

const istioCandidate = `reporter="destination",destination_workload_namespace="{{namespace}}",` +
	`destination_workload="{{target}}"`

// readFlaggerMetrics makes one template of a Canary's metrics, which passes after some checks in a row have.
// It reports whether the template has them all.
func (c *conversion) readFlaggerMetrics(
	f field, interval *metav1.Duration, checks int32,
) (refs []v1.AnalysisRef, complete bool) {
	template := Template{TypeMeta: typeMeta("StackAnalysisTemplate")}
	template.Name, template.Namespace = c.StackSet.Name+"-checks", c.Namespace
	items := f.at("metrics").items()
	for _, item := range items {
		metric := v1.AnalysisMetric{
			Name:                    takeName(item.at("name"), validation.DNS1123LabelMaxLength),
			InitialDelay:            interval,
			Interval:                interval,
			ConsecutiveSuccessLimit: checks,
			FailureLimit:            max(0, peek[int32](f.at("threshold"))-1),
			OnNoData:                v1.OnNoDataFail,
		}
		if err := c.addFlaggerMetric(&template.Spec, metric, item); err != nil {
			item.omit("%v", err)
		}
	}
	complete = len(template.Spec.Metrics) == len(items)
	if template.Spec.Metrics == nil {
		f.at("threshold").omit("there is no metric whose failures it could count")
		return nil, complete
	}
	f.at("threshold").markTaken()
	c.Templates = append(c.Templates, template)
	c.caution(checkQueries)
	c.caution("Flagger counted failed checks over a whole release. Here each metric counts its own, anew in each step.")
	if checks > 1 {
		c.caution("The %d iterations must pass in a row.", checks)
	}
	return []v1.AnalysisRef{{Template: template.Name}}, complete
}

func (c *conversion) addFlaggerMetric(spec *v1.AnalysisSpec, metric v1.AnalysisMetric, f field) error {
	isNamesake := func(other v1.AnalysisMetric) bool { return other.Name == metric.Name }
	if len(spec.Metrics) == maxMetrics || slices.ContainsFunc(spec.Metrics, isNamesake) {
		return fmt.Errorf("a template has up to %d metrics, each with a name of its own", maxMetrics)
	}
	query, address, err := c.flaggerQuery(f)
	if err != nil {
		return err
	}
	endpoint, err := c.endpointFor(address, cmp.Or(take[string](address), flaggerMetricsServer))
	if err != nil {
		return err
	}
	metric.Prometheus = &v1.PrometheusQuery{Endpoint: endpoint.Name, Query: c.fillFlaggerVariables(query, f)}
	metric.SuccessCondition = flaggerCondition(f)
	if f.hasUnhandled() {
		return errors.New("it has a field with no counterpart, which may change what it measures")
	}
	if err := checkMetric(metric, nil); err != nil {
		return err
	}
	if !address.isSet() {
		c.caution("%s is only the default of Flagger's -metrics-server: give the endpoint your address.", endpoint.URL)
	}
	if !slices.Contains(c.Endpoints, *endpoint) {
		c.Endpoints = append(c.Endpoints, *endpoint)
	}
	spec.Metrics = append(spec.Metrics, metric)
	return nil
}

// flaggerQuery returns the query of a metric, and the field with the address of its server.
func (c *conversion) flaggerQuery(f field) (query string, address field, _ error) {
	ref := f.at("templateRef")
	if !ref.isSet() {
		query = take[string](f.at("query"))
		if query == "" && c.router == routerIstio {
			query = istioQueries[f.at("name").text()]
		}
		if query == "" {
			return "", field{}, errors.New("the built-in metrics are known only for Istio: write it as a query")
		}
		return query, c.releaser.at("spec", "metricsServer"), nil
	}
	name := take[string](ref.at("name"))
	found := c.source.all(metricTemplates, cmp.Or(take[string](ref.at("namespace")), c.Namespace))
	i := slices.IndexFunc(found, func(o *object) bool { return o.name == name })
	if i < 0 {
		return "", field{}, fmt.Errorf("the MetricTemplate %s was not found: import it from a file, with the rest", name)
	}
	c.use(found[i])
	provider := found[i].at("spec", "provider")
	if kind := take[string](provider.at("type")); kind != "prometheus" {
		found[i].omitObject("its provider is not Prometheus")
		return "", field{}, fmt.Errorf("its provider is %s, which Stackshift lacks", kind)
	}
	provider.at("secretRef").omit(readsNoSecret)
	return take[string](found[i].at("spec", "query")), provider.at("address"), nil
}

// fillFlaggerVariables turns Flagger's variables into placeholders or values. An unknown one stays, and is refused.
func (c *conversion) fillFlaggerVariables(query string, f field) string {
	values := map[string]string{
		"namespace": "{{namespace}}",
		"target":    "{{candidate.name}}",
		"name":      c.releaser.name,
		"interval":  cmp.Or(take[string](f.at("interval")), "1m"),
	}
	for name, value := range take[map[string]string](f.at("templateVariables")) {
		if !isCredential(name, value) {
			values["variables."+name] = value
		}
	}
	return flaggerVariable.ReplaceAllStringFunc(query, func(variable string) string {
		return cmp.Or(values[flaggerVariable.FindStringSubmatch(variable)[1]], variable)
	})
}

// flaggerCondition returns the bounds of a metric in CEL. A lone threshold is a maximum, but for the success rate.
func flaggerCondition(f field) string {
	least, most := f.at("thresholdRange", "min"), f.at("thresholdRange", "max")
	switch {
	case f.at("thresholdRange").isSet():
		f.at("threshold").omit("thresholdRange gives the bounds")
	case f.at("name").text() == "request-success-rate":
		least = f.at("threshold")
	default:
		most = f.at("threshold")
	}
	var terms []string
	bound := func(operator string, value field) {
		if value.isSet() {
			operand, _ := translateOperand(strconv.FormatFloat(take[float64](value), 'f', -1, 64), operator, false)
			terms = append(terms, "result "+operator+" "+operand)
		}
	}
	bound(">=", least)
	bound("<=", most)
	return strings.Join(terms, " && ")
}
