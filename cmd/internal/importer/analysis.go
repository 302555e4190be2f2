package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These are limits of the CRDs.
const (
	maxStepRefs, maxBackgroundRefs = 5, 10
	maxArms, maxArmName            = 8, 30
	maxMetrics, maxArguments       = 10, 20
)

const (
	clusterTemplateKind = "ClusterStackAnalysisTemplate"
	readsNoSecret       = "a template reads no Secret: give credentials to the endpoint"
)

// Template is a StackAnalysisTemplate or a ClusterStackAnalysisTemplate.
type Template = v1.StackAnalysisTemplate

type convertedTemplate struct {
	Template
	// whole means that it has every check of the original.
	whole bool
}

var argumentName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9_]{0,62}$`)

// readAnalysis returns the uses of templates that can run, and whether they check all that the original did.
func (c *conversion) readAnalysis(f field, shape analysis.Shape, most int) (refs []v1.AnalysisRef, whole bool) {
	uses := f.at("templates").items()
	whole = uses != nil
	for _, use := range uses {
		ref, complete := c.readUse(use, f.at("args"), shape)
		if whole = whole && complete; ref != nil {
			refs = append(refs, *ref)
		}
	}
	for _, arg := range f.at("args").items() {
		if arg.unread() {
			arg.leave("no template that was carried over takes it")
		}
	}
	leaveRunOptions(f)
	if err := c.checkRun(refs, shape, most); err != nil && refs != nil {
		f.leave("%v", err)
		return nil, false
	}
	return refs, whole && !f.unread()
}

func leaveRunOptions(f field) {
	f.at("dryRun").leave("dryRun is set in a template's metric, and without it the metric decides")
	f.at("measurementRetention").leave("the last 10 measurements are kept")
	f.at("analysisRunMetadata").leave("an experiment has the StackSet's labels")
}

func (c *conversion) readUse(use, args field, shape analysis.Shape) (_ *v1.AnalysisRef, whole bool) {
	ref := &v1.AnalysisRef{Template: take[string](use.at("templateName")), ClusterScope: take[bool](use.at("clusterScope")), Args: map[string]string{}}
	kind := templates
	if ref.ClusterScope {
		kind = clusterTemplates
	}
	original := c.find(kind, ref.Template)
	if original == nil {
		use.leave("the %s %s was not found", kind.Name, ref.Template)
		return nil, false
	}
	template := c.convertTemplate(original)
	if template.Spec.Metrics == nil {
		use.leave("no metric of %s was carried over", original)
		return nil, false
	}
	known := true
	for _, arg := range args.items() {
		name := arg.at("name").text()
		if slices.ContainsFunc(template.Spec.Args, func(declared v1.Argument) bool { return declared.Name == name }) {
			value, found := c.readArgument(arg)
			ref.Args[name], known = value, known && found
		}
	}
	// The template's default must not stand in for a value that was lost.
	if !known {
		use.leave("one of its arguments was not carried over")
		return nil, false
	}
	if _, err := freeze(c.Templates, []v1.AnalysisRef{*ref}, shape); err != nil {
		use.leave("%v", err)
		return nil, false
	}
	return ref, template.whole
}

func (c *conversion) readArgument(arg field) (value string, found bool) {
	name, value, from := take[string](arg.at("name")), take[string](arg.at("value")), arg.at("valueFrom")
	host, domain, _ := strings.Cut(value, ".")
	switch {
	case from.at("fieldRef", "fieldPath").text() == "metadata.namespace":
		from.at("fieldRef", "fieldPath").done()
		return "{{namespace}}", true
	case from.at("podTemplateHashValue").set():
		from.leave("the new pods have no such hash: query by the label stack-version, with {{candidate.version}} or {{stable.version}}")
	case from.at("secretKeyRef").set():
		from.leave(readsNoSecret)
	case from.set():
		from.leave("an argument is a text or a placeholder: write the value out")
	case isCredential(name, value):
		arg.at("value").leave(isWithheld)
	case strings.Contains(value, "{{"):
		arg.at("value").leave("Argo's placeholders name objects that will not exist: use those of an arm, such as {{arms.NAME.version}}")
	case host != "" && (host == c.candidateService || host == c.stableService) && (domain == "" || strings.Contains(domain, ".svc")):
		side := map[bool]string{true: "candidate", false: "stable"}[host == c.candidateService]
		return "{{" + side + ".service}}" + strings.TrimPrefix(value, host), true
	default:
		return value, true
	}
	return "", false
}

func (c *conversion) convertTemplate(o *object) *convertedTemplate {
	if done := c.converted[o]; done != nil {
		return done
	}
	c.use(o)
	t := &convertedTemplate{whole: true}
	c.converted[o] = t
	t.TypeMeta, t.ObjectMeta = typeMeta("StackAnalysisTemplate"), metav1.ObjectMeta{Name: o.name, Namespace: c.Namespace}
	if o.kind == clusterTemplates {
		t.Kind, t.Namespace = clusterTemplateKind, ""
	}
	t.Labels, t.Annotations = takeMetadata(o.at("metadata", "labels")), takeMetadata(o.at("metadata", "annotations"))
	spec := o.at("spec")
	for _, arg := range spec.at("args").items() {
		declared := v1.Argument{Name: take[string](arg.at("name"))}
		if !argumentName.MatchString(declared.Name) || len(t.Spec.Args) == maxArguments {
			arg.leave("a template has up to %d arguments, whose names are letters, digits, - and _", maxArguments)
			continue
		}
		if arg.at("valueFrom", "secretKeyRef").set() {
			arg.leave(readsNoSecret)
			continue // A metric that reads it is then refused, and one that only sent it as a header still runs.
		}
		if value, found := c.readArgument(arg); found && (value != "" || arg.at("value").set()) {
			declared.Value = &value
		}
		t.Spec.Args = append(t.Spec.Args, declared)
	}
	for _, item := range spec.at("metrics").items() {
		metric, endpoint, err := c.readMetric(item, t.Spec.Args)
		if len(t.Spec.Metrics) == maxMetrics || slices.ContainsFunc(t.Spec.Metrics, func(m v1.AnalysisMetric) bool { return m.Name == metric.Name }) {
			err = fmt.Errorf("a template has up to %d metrics, each with a name of its own", maxMetrics)
		}
		if err != nil {
			item.leave("%v", err)
			t.whole = false
			continue
		}
		for _, dry := range spec.at("dryRun").items() {
			if name := dry.at("metricName"); name.text() == item.at("name").text() || name.text() == ".*" {
				name.done()
				metric.DryRun = true
			}
		}
		if endpoint != nil && !slices.Contains(c.Endpoints, *endpoint) {
			c.Endpoints = append(c.Endpoints, *endpoint)
		}
		t.Spec.Metrics = append(t.Spec.Metrics, metric)
	}
	spec.at("measurementRetention").leave("the last 10 measurements are kept")
	spec.at("templates").leave("a template cannot include others: use them side by side")
	t.whole = t.whole && len(spec.at("templates").items()) == 0 && !spec.unread()
	if t.Spec.Metrics == nil {
		o.leaveWhole("none of its metrics was carried over")
		return t
	}
	c.Templates = append(c.Templates, t.Template)
	c.caution("Queries, requests and Jobs ask what they asked before. Check that each measures the candidate's pods, or it may pass on the old ones.")
	return t
}

// checkRun returns why the controller would refuse a run.
func (c *conversion) checkRun(refs []v1.AnalysisRef, shape analysis.Shape, most int) error {
	if len(refs) > most {
		return fmt.Errorf("up to %d templates can be used here", most)
	}
	frozen, err := freeze(c.Templates, refs, shape)
	if err == nil && !shape.Ends(frozen) {
		return errors.New("nothing would end it: give a required metric a count, or an experiment a duration")
	}
	return err
}

// freeze applies the controller's own checks, as if every endpoint were known.
func freeze(templates []Template, refs []v1.AnalysisRef, shape analysis.Shape) ([]v1.FrozenAnalysis, error) {
	container := &model.Container{StackSet: &v1.StackSet{}, Options: &model.Options{Analysis: true, Endpoints: model.Endpoints{}}}
	for _, template := range templates {
		if template.Kind == clusterTemplateKind {
			container.Others = append(container.Others, (*v1.ClusterStackAnalysisTemplate)(&template))
		} else {
			container.Others = append(container.Others, &template)
		}
		for _, metric := range template.Spec.Metrics {
			if metric.Prometheus != nil {
				container.Options.Endpoints[metric.Prometheus.Endpoint] = model.Endpoint{}
			} else if metric.Web != nil {
				container.Options.Endpoints[metric.Web.Endpoint] = model.Endpoint{}
			}
		}
	}
	values := analysis.Values{"namespace": "namespace", "candidate.service": "candidate", "stable.service": "stable"}
	return analysis.Freeze(container, refs, values, shape)
}
