package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These are limits of the CRDs.
const (
	maxStepRefs, maxBackgroundRefs = 5, 10
	maxArms, maxArmName            = 8, 30
	maxMetrics, maxArguments       = 10, 20
	maxDatadogQueries              = 10
)

const (
	clusterTemplateKind = "ClusterStackAnalysisTemplate"
	readsNoSecret       = "a template reads no Secret: give credentials to the endpoint"
	checkQueries        = "Queries, requests and Jobs ask what they asked before. " +
		"Check that each measures the candidate's pods, or it may pass on the old ones."
)

// Template is a StackAnalysisTemplate or a ClusterStackAnalysisTemplate.
type Template = v1.StackAnalysisTemplate

type convertedTemplate struct {
	Template
	// complete is true if the template has every check of the original.
	complete bool
}

var argumentName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9_]{0,62}$`)

// readAnalysis converts an analysis of a Rollout to at most maxRefs references to templates.
// It returns those that can run, and whether they check all that the original did.
func (c *conversion) readAnalysis(
	f field, lifetime analysis.Lifetime, maxRefs int,
) (refs []v1.AnalysisRef, complete bool) {
	items := f.at("templates").items()
	complete = items != nil
	for _, item := range items {
		ref, refComplete := c.readTemplateRef(item, f.at("args"), lifetime)
		complete = complete && refComplete
		if ref != nil {
			refs = append(refs, *ref)
		}
	}
	for _, arg := range f.at("args").items() {
		if arg.hasUnhandled() {
			arg.omit("no template that was carried over takes it")
		}
	}
	omitRunOptions(f)
	if err := c.checkRun(refs, lifetime, maxRefs); err != nil && refs != nil {
		f.omit("%v", err)
		return nil, false
	}
	return refs, complete && !f.hasUnhandled()
}

func omitRunOptions(f field) {
	f.at("dryRun").omit("dryRun is set in a template's metric, and without it the metric decides")
	f.at("measurementRetention").omit("the last 10 measurements are kept")
	f.at("analysisRunMetadata").omit("an experiment has the StackSet's labels")
}

// readTemplateRef converts a reference to an analysis template, and the template itself. It returns nil if the
// reference cannot run, and reports whether the template has every check of the original.
func (c *conversion) readTemplateRef(f, args field, lifetime analysis.Lifetime) (_ *v1.AnalysisRef, complete bool) {
	ref := &v1.AnalysisRef{
		Template:     take[string](f.at("templateName")),
		ClusterScope: take[bool](f.at("clusterScope")),
		Args:         map[string]string{},
	}
	kind := templates
	if ref.ClusterScope {
		kind = clusterTemplates
	}
	original := c.find(kind, ref.Template)
	if original == nil {
		f.omit("the %s %s was not found", kind.Name, ref.Template)
		return nil, false
	}
	template := c.convertTemplate(original)
	if template.Spec.Metrics == nil {
		f.omit("no metric of %s was carried over", original)
		return nil, false
	}
	hasAllArguments := true
	for _, arg := range args.items() {
		name := arg.at("name").text()
		if slices.ContainsFunc(template.Spec.Args, func(declared v1.Argument) bool { return declared.Name == name }) {
			value, found := c.readArgument(arg)
			ref.Args[name] = value
			hasAllArguments = hasAllArguments && found
		}
	}
	// Without one of its arguments, the analysis would run with the template's default and measure something else.
	if !hasAllArguments {
		f.omit("one of its arguments was not carried over")
		return nil, false
	}
	if _, err := freeze(c.Templates, []v1.AnalysisRef{*ref}, lifetime); err != nil {
		f.omit("%v", err)
		return nil, false
	}
	return ref, template.complete
}

// readArgument returns the value of an argument, or false if it cannot be carried over.
func (c *conversion) readArgument(arg field) (value string, found bool) {
	name := take[string](arg.at("name"))
	value = take[string](arg.at("value"))
	from := arg.at("valueFrom")
	switch {
	case from.at("fieldRef", "fieldPath").text() == "metadata.namespace":
		from.at("fieldRef", "fieldPath").markTaken()
		return "{{namespace}}", true
	case from.at("podTemplateHashValue").isSet():
		from.omit("the new pods have no such hash: "+
			"query by the label %s, with {{candidate.version}} or {{stable.version}}", c.versionLabel())
	case from.at("secretKeyRef").isSet():
		from.omit(readsNoSecret)
	case from.isSet():
		from.omit("an argument is a text or a placeholder: write the value out")
	case isCredential(name, value):
		arg.at("value").omit(withheldReason)
	case strings.Contains(value, "{{"):
		arg.at("value").omit("Argo's placeholders name objects that will not exist: " +
			"use those of an arm, such as {{arms.NAME.version}}")
	default:
		return c.withServicePlaceholder(value), true
	}
	return "", false
}

// withServicePlaceholder rewrites a value that is the name or the cluster address of a Rollout's stable or canary
// Service. Each Stack has a Service of its own, so the name becomes a placeholder. Other values stay as they are.
func (c *conversion) withServicePlaceholder(value string) string {
	host, domain, _ := strings.Cut(value, ".")
	inCluster := domain == "" || strings.Contains(domain, ".svc")
	if host == "" || !inCluster {
		return value
	}
	switch host {
	case c.candidateService:
		return "{{candidate.service}}" + strings.TrimPrefix(value, host)
	case c.stableService:
		return "{{stable.service}}" + strings.TrimPrefix(value, host)
	}
	return value
}

// convertTemplate converts an analysis template of Argo once, and adds it to the result if any metric is left.
func (c *conversion) convertTemplate(o *object) *convertedTemplate {
	if t, ok := c.converted[o]; ok {
		return t
	}
	c.use(o)
	t := &convertedTemplate{}
	c.converted[o] = t
	t.TypeMeta = typeMeta("StackAnalysisTemplate")
	t.ObjectMeta = metav1.ObjectMeta{
		Name:        o.name,
		Namespace:   c.Namespace,
		Labels:      takeMetadata(o.at("metadata", "labels")),
		Annotations: takeMetadata(o.at("metadata", "annotations")),
	}
	if o.kind == clusterTemplates {
		t.Kind = clusterTemplateKind
		t.Namespace = ""
	}
	spec := o.at("spec")
	t.Spec.Args = c.readDeclaredArguments(spec.at("args"))
	t.Spec.Metrics, t.complete = c.readMetrics(spec, t.Spec.Args)
	spec.at("measurementRetention").omit("the last 10 measurements are kept")
	spec.at("templates").omit("a template cannot include others: use them side by side")
	t.complete = t.complete && len(spec.at("templates").items()) == 0 && !spec.hasUnhandled()
	if t.Spec.Metrics == nil {
		o.omitObject("none of its metrics was carried over")
		return t
	}
	c.Templates = append(c.Templates, t.Template)
	c.caution(checkQueries)
	c.warnOfDefaults(t.Spec.Metrics)
	return t
}

// readDeclaredArguments converts the arguments that a template declares, with their defaults.
func (c *conversion) readDeclaredArguments(list field) (args []v1.Argument) {
	for _, arg := range list.items() {
		declared := v1.Argument{Name: take[string](arg.at("name"))}
		if !argumentName.MatchString(declared.Name) || len(args) == maxArguments {
			arg.omit("a template has up to %d arguments, whose names are letters, digits, - and _", maxArguments)
			continue
		}
		// An argument from a Secret is not declared at all. A metric that needs it is then refused, and a metric that
		// only sent it in a header still runs, as that header is omitted too.
		if arg.at("valueFrom", "secretKeyRef").isSet() {
			arg.omit(readsNoSecret)
			continue
		}
		value, found := c.readArgument(arg)
		if found && (value != "" || arg.at("value").isSet()) {
			declared.Value = &value
		}
		args = append(args, declared)
	}
	return args
}

// readMetrics converts the metrics in a template's spec, and reports whether all of them were carried over.
func (c *conversion) readMetrics(spec field, args []v1.Argument) (metrics []v1.AnalysisMetric, complete bool) {
	complete = true
	for _, item := range spec.at("metrics").items() {
		metric, endpoint, err := c.readMetric(item, args)
		duplicate := slices.ContainsFunc(metrics, func(m v1.AnalysisMetric) bool { return m.Name == metric.Name })
		if len(metrics) == maxMetrics || duplicate {
			err = fmt.Errorf("a template has up to %d metrics, each with a name of its own", maxMetrics)
		}
		if err != nil {
			item.omit("%v", err)
			complete = false
			continue
		}
		for _, dryRun := range spec.at("dryRun").items() {
			name := dryRun.at("metricName")
			if name.text() == item.at("name").text() || name.text() == ".*" {
				name.markTaken()
				metric.DryRun = true
			}
		}
		if endpoint != nil && !slices.Contains(c.Endpoints, *endpoint) {
			c.Endpoints = append(c.Endpoints, *endpoint)
		}
		metrics = append(metrics, metric)
	}
	return metrics, complete
}

// checkRun returns why the controller would refuse to run these templates together, or nil.
func (c *conversion) checkRun(refs []v1.AnalysisRef, lifetime analysis.Lifetime, maxRefs int) error {
	if len(refs) > maxRefs {
		return fmt.Errorf("up to %d templates can be used here", maxRefs)
	}
	frozen, err := freeze(c.Templates, refs, lifetime)
	if err == nil && !lifetime.Ends(frozen) {
		return errors.New("nothing would end it: give a required metric a count, or an experiment a duration")
	}
	return err
}

// freeze applies the controller's own checks, as if every endpoint were known.
func freeze(templates []Template, refs []v1.AnalysisRef, lifetime analysis.Lifetime) ([]v1.FrozenAnalysis, error) {
	container := &model.Container{
		StackSet:     &v1.StackSet{},
		Surroundings: model.Surroundings{Options: new(builtin.DefaultOptions())},
	}
	container.Options.Endpoints = model.Endpoints{}
	for _, template := range templates {
		if template.Kind == clusterTemplateKind {
			container.Others = append(container.Others, (*v1.ClusterStackAnalysisTemplate)(&template))
		} else {
			container.Others = append(container.Others, &template)
		}
		for _, metric := range template.Spec.Metrics {
			for _, name := range builtin.Providers().Endpoints(&metric) {
				container.Options.Endpoints[name] = model.Endpoint{}
			}
		}
	}
	values := map[string]string{
		"namespace": "namespace", "candidate.service": "candidate", "stable.service": "stable", "candidate.name": "candidate",
	}
	return builtin.Providers().Freeze(container, refs, values, lifetime)
}

// metricsOf returns the metrics of the converted templates that refs name.
func (c *conversion) metricsOf(refs []v1.AnalysisRef) (metrics []v1.AnalysisMetric) {
	for _, template := range c.Templates {
		if slices.ContainsFunc(refs, func(ref v1.AnalysisRef) bool {
			return ref.Template == template.Name && ref.ClusterScope == (template.Kind == clusterTemplateKind)
		}) {
			metrics = append(metrics, template.Spec.Metrics...)
		}
	}
	return metrics
}

// warnOfDefaults says where a metric of Argo's behaves otherwise here, although all its fields were carried over.
func (c *conversion) warnOfDefaults(metrics []v1.AnalysisMetric) {
	for _, metric := range metrics {
		if metric.Datadog != nil {
			c.caution(datadogDiffers)
		}
		if metric.Prometheus != nil || metric.Datadog != nil && metric.OnNoData == "" {
			c.caution("An empty result or NaN counts as no data, which waits and then pauses the release.")
		}
		if job := metric.Job; job != nil && (job.ActiveDeadlineSeconds == nil || job.BackoffLimit == nil) {
			c.caution("A Job has 600 seconds and no retry, unless it sets activeDeadlineSeconds and backoffLimit.")
		}
	}
}
