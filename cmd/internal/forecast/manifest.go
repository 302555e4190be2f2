package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// plannedKind is a kind whose manifests are planned.
type plannedKind struct {
	plural string
	empty  func() model.Object
}

var plannedKinds = map[model.Kind]plannedKind{
	model.KindStackSet:        {"stacksets", func() model.Object { return &v1.StackSet{} }},
	model.KindExperiment:      {"stackexperiments", func() model.Object { return &v1.StackExperiment{} }},
	model.KindTemplate:        {"stackanalysistemplates", func() model.Object { return &v1.StackAnalysisTemplate{} }},
	model.KindClusterTemplate: {"clusterstackanalysistemplates", func() model.Object { return &v1.ClusterStackAnalysisTemplate{} }},
}

// manifest is one object of the files.
type manifest struct {
	document.Document
	key model.Key
	// written is what would be sent to the API server.
	written unstructured.Unstructured
	// live is the cluster's object or nil, and stored is what applying the manifest would leave.
	live, stored model.Object
}

func (m *manifest) isTemplate() bool {
	return m.key.Kind == model.KindTemplate || m.key.Kind == model.KindClusterTemplate
}

// read returns the manifests to plan, and the ConfigMaps and Secrets, of which only the names are read.
func (r *run) read() (planned, configuration []*manifest) {
	var documents []document.Document
	for _, path := range r.Paths {
		found, err := document.Read(path, r.Stdin)
		r.report.refuse(err)
		documents = append(documents, found...)
	}
	if len(documents) == 0 && len(r.report.Problems) == 0 {
		names := slices.Clone(r.Paths)
		if at := slices.Index(names, document.Stdin); at >= 0 {
			names[at] = "stdin"
		}
		r.report.refuse(fmt.Errorf("there is no object in %s: check what made it", strings.Join(names, ", ")))
	}
	for _, d := range documents {
		m, err := r.identify(d)
		if err != nil {
			r.report.refuse(err)
			continue
		}
		_, ours := plannedKinds[m.key.Kind]
		switch version := d.Type().APIVersion; {
		case ours && version == v1.APIVersion:
			planned = r.accept(planned, m)
		case version == "v1" && (m.key.Kind == model.KindConfigMap || m.key.Kind == model.KindSecret):
			configuration = append(configuration, m)
		default:
			if m.key.Namespace = m.written.GetNamespace(); m.key.Kind == "Namespace" {
				r.namespaces[m.key.Name] = true
			}
			r.report.passOver(m, "its kind is not planned")
		}
	}
	return planned, configuration
}

// identify refuses a slip in the type, which would otherwise pass for a kind that is not planned.
func (r *run) identify(d document.Document) (*manifest, error) {
	m, kind := &manifest{Document: d}, d.Type()
	if json.Unmarshal(d.JSON, &m.written.Object) != nil {
		return nil, d.Errorf("", "this is no Kubernetes object: write a mapping with apiVersion and kind, and put objects in a List or between --- lines")
	}
	if kind.Kind == "" || kind.APIVersion == "" {
		return nil, d.Errorf("", "apiVersion or kind is missing: check their spelling and indentation, or leave this file out")
	}
	if listAt(m.written.Object, "items") != nil && m.written.GetName() == "" {
		return nil, d.Errorf("kind", `unknown kind %q: did you mean "List"?`, kind.Kind)
	}
	for _, known := range []model.Kind{model.KindConfigMap, model.KindSecret} {
		if kind.APIVersion == "v1" && kind.Kind != string(known) && document.Resembles(kind.Kind, string(known)) {
			return nil, d.Errorf("kind", "unknown kind %q: did you mean %q?", kind.Kind, known)
		}
	}
	// Other APIs have a kind StackSet too.
	if label, _, _ := strings.Cut(kind.APIVersion, "."); !strings.Contains(kind.APIVersion, "/") || strings.HasPrefix(kind.APIVersion, "zalando") || document.Resembles(label, "zalando") {
		for ours := range plannedKinds {
			switch {
			case !document.Resembles(kind.Kind, string(ours)):
			case kind.Kind != string(ours):
				return nil, d.Errorf("kind", "unknown kind %q: did you mean %q?", kind.Kind, ours)
			case kind.APIVersion != v1.APIVersion:
				return nil, d.Errorf("apiVersion", "is %q: use %s", kind.APIVersion, v1.APIVersion)
			}
		}
	}
	m.key = keyOf(model.Kind(kind.Kind), cmp.Or(m.written.GetNamespace(), r.Namespace), m.written.GetName())
	return m, nil
}

// accept adds a manifest to those to plan, if it is sound and for this controller.
func (r *run) accept(planned []*manifest, m *manifest) []*manifest {
	if err := r.decode(m); err != nil {
		r.report.refuse(err)
		return planned
	}
	if !m.isTemplate() && !r.AnyController && !r.Options.Manages(&m.written) {
		r.report.passOver(m, fmt.Sprintf("it is for the controller %q, and --controller-id is %q", m.written.GetAnnotations()[v1.AnnotationController], r.Options.ControllerID))
		return planned
	}
	if at := slices.IndexFunc(planned, func(earlier *manifest) bool { return earlier.key == m.key }); at >= 0 {
		r.report.passOver(planned[at], "it is written again at "+m.Position())
		planned = slices.Delete(planned, at, at+1)
	}
	return append(planned, m)
}

// decode checks all that needs no schema, and drops what an exported object has from its server.
func (r *run) decode(m *manifest) error {
	// kubectl sends what it has parsed, and so 2.0 as 2.
	m.JSON = change.Encode(m.written.Object)
	if err := cmp.Or(m.Decode(plannedKinds[m.key.Kind].empty()), json.Unmarshal(m.JSON, &m.written.Object)); err != nil {
		return err
	}
	if m.key.Name == "" {
		return m.Errorf("metadata.name", "is missing: add it")
	}
	if r.OnlyNamespace && m.key.Namespace != "" && m.key.Namespace != r.Namespace {
		return m.Errorf("metadata.namespace", "is %q, but --namespace is %q: drop one of them", m.key.Namespace, r.Namespace)
	}
	delete(m.written.Object, "status")
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(m.written.Object, "metadata", name)
	}
	m.written.SetGroupVersionKind(v1.SchemeGroupVersion.WithKind(string(m.key.Kind)))
	m.written.SetNamespace(m.key.Namespace)
	var problems []error
	for _, fault := range apivalidation.ValidateObjectMetaAccessor(&m.written, m.key.Namespace != "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		problems = append(problems, m.Errorf(fault.Field, "%s", fault.ErrorBody()))
	}
	return errors.Join(append(problems, checkArms(m))...)
}
