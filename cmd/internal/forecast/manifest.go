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
	"github.com/stackshift-io/stackshift/core/builtin"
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
	model.KindStackSet:   {"stacksets", func() model.Object { return &v1.StackSet{} }},
	model.KindExperiment: {"stackexperiments", func() model.Object { return &v1.StackExperiment{} }},
	model.KindTemplate:   {"stackanalysistemplates", func() model.Object { return &v1.StackAnalysisTemplate{} }},
	model.KindClusterTemplate: {
		"clusterstackanalysistemplates", func() model.Object { return &v1.ClusterStackAnalysisTemplate{} },
	},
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
	documents := r.readDocuments()
	referenced := r.referencedBy(documents)
	for _, d := range documents {
		m, err := r.identify(d)
		if err != nil {
			r.report.refuse(err)
			continue
		}
		_, isPlanned := plannedKinds[m.key.Kind]
		version := d.Type().APIVersion
		switch {
		case isPlanned && version == v1.APIVersion:
			planned = r.accept(planned, m)
		case version == "v1" && (m.key.Kind == model.KindConfigMap || m.key.Kind == model.KindSecret):
			configuration = append(configuration, m)
		case referenced[m.key] && version == builtin.Kinds().Info(m.key.Kind).Version.String():
			r.referenced = append(r.referenced, m)
		case imitates(m.key.Kind) && m.written.GetLabels()[v1.LabelReleasedBy] != "":
			r.report.passOver(m, "its StackSet is not in the files")
		default:
			// The kind may be cluster-scoped, so it gets no default namespace.
			m.key.Namespace = m.written.GetNamespace()
			if m.key.Kind == "Namespace" {
				r.newNamespaces[m.key.Name] = true
			}
			r.report.passOver(m, "its kind is not planned")
		}
	}
	return planned, configuration
}

// readDocuments returns the documents of all paths. It is a problem if there are none.
func (r *run) readDocuments() []document.Document {
	var documents []document.Document
	for _, path := range r.Paths {
		found, err := document.Read(path, r.Stdin)
		r.report.refuse(err)
		documents = append(documents, found...)
	}
	if len(documents) == 0 && len(r.report.Problems) == 0 {
		names := slices.Clone(r.Paths)
		stdin := slices.Index(names, document.Stdin)
		if stdin >= 0 {
			names[stdin] = "stdin"
		}
		r.report.refuse(fmt.Errorf("there is no object in %s: check what made it", strings.Join(names, ", ")))
	}
	return documents
}

// identify makes a manifest of a document, or says why the document is no Kubernetes object.
func (r *run) identify(d document.Document) (*manifest, error) {
	m := &manifest{Document: d}
	if json.Unmarshal(d.JSON, &m.written.Object) != nil {
		return nil, d.Errorf("", "this is no Kubernetes object: "+
			"write a mapping with apiVersion and kind, and put objects in a List or between --- lines")
	}
	written := d.Type()
	if written.Kind == "" || written.APIVersion == "" {
		return nil, d.Errorf("",
			"apiVersion or kind is missing: check their spelling and indentation, or leave this file out")
	}
	if err := checkTypeSpelling(m); err != nil {
		return nil, err
	}
	namespace := cmp.Or(m.written.GetNamespace(), r.Namespace)
	m.key = keyOf(model.Kind(written.Kind), namespace, m.written.GetName())
	return m, nil
}

// checkTypeSpelling refuses a slip in kind or apiVersion, which would otherwise pass for a kind that is not planned.
func checkTypeSpelling(m *manifest) error {
	const misspelt = "unknown kind %q: did you mean %q?"
	written := m.Type()
	if listAt(m.written.Object, "items") != nil && m.written.GetName() == "" {
		return m.Errorf("kind", misspelt, written.Kind, "List")
	}
	for _, known := range []string{string(model.KindConfigMap), string(model.KindSecret)} {
		if written.APIVersion == "v1" && written.Kind != known && document.Resembles(written.Kind, known) {
			return m.Errorf("kind", misspelt, written.Kind, known)
		}
	}
	if isOtherAPI(written.APIVersion) {
		return nil
	}
	for known := range plannedKinds {
		if !document.Resembles(written.Kind, string(known)) {
			continue
		}
		if written.Kind != string(known) {
			return m.Errorf("kind", misspelt, written.Kind, known)
		}
		if written.APIVersion != v1.APIVersion {
			return m.Errorf("apiVersion", "is %q: use %s", written.APIVersion, v1.APIVersion)
		}
	}
	return nil
}

// isOtherAPI reports whether an apiVersion clearly names another project's group, which may have a kind StackSet too.
func isOtherAPI(apiVersion string) bool {
	hasGroup := strings.Contains(apiVersion, "/")
	firstLabel, _, _ := strings.Cut(apiVersion, ".")
	return hasGroup && !strings.HasPrefix(apiVersion, "zalando") && !document.Resembles(firstLabel, "zalando")
}

// accept adds a manifest to those to plan, if it is sound and for this controller.
// It replaces an earlier one of the same object, as applying both would.
func (r *run) accept(planned []*manifest, m *manifest) []*manifest {
	if err := r.decode(m); err != nil {
		r.report.refuse(err)
		return planned
	}
	if !m.isTemplate() && !r.AnyController && !r.Options.Manages(&m.written) {
		asked := m.written.GetAnnotations()[v1.AnnotationController]
		reason := fmt.Sprintf("it is for the controller %q, and --controller-id is %q", asked, r.Options.ControllerID)
		r.report.passOver(m, reason)
		return planned
	}
	earlier := slices.IndexFunc(planned, func(other *manifest) bool { return other.key == m.key })
	if earlier >= 0 {
		r.report.passOver(planned[earlier], "it is written again at "+m.Position())
		planned = slices.Delete(planned, earlier, earlier+1)
	}
	return append(planned, m)
}

// serverMetadata names the fields of metadata that an exported object has from its server.
var serverMetadata = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}

// dropServerFields leaves what would be sent, in the namespace that it would be sent to.
func (m *manifest) dropServerFields() {
	delete(m.written.Object, "status")
	for _, name := range serverMetadata {
		unstructured.RemoveNestedField(m.written.Object, "metadata", name)
	}
	m.written.SetNamespace(m.key.Namespace)
}

// decode checks all that needs no schema, and drops what an exported object has from its server.
func (r *run) decode(m *manifest) error {
	// kubectl sends what it has parsed, and so 2.0 as 2.
	m.JSON = change.Encode(m.written.Object)
	if err := m.Decode(plannedKinds[m.key.Kind].empty()); err != nil {
		return err
	}
	if err := json.Unmarshal(m.JSON, &m.written.Object); err != nil {
		return err
	}
	if m.key.Name == "" {
		return m.Errorf("metadata.name", "is missing: add it")
	}
	if r.OnlyNamespace && m.key.Namespace != "" && m.key.Namespace != r.Namespace {
		return m.Errorf("metadata.namespace", "is %q, but --namespace is %q: drop one of them",
			m.key.Namespace, r.Namespace)
	}
	m.dropServerFields()
	m.written.SetGroupVersionKind(v1.SchemeGroupVersion.WithKind(string(m.key.Kind)))

	namespaced := m.key.Namespace != ""
	faults := apivalidation.ValidateObjectMetaAccessor(
		&m.written, namespaced, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	var problems []error
	for _, fault := range faults {
		problems = append(problems, m.Errorf(fault.Field, "%s", fault.ErrorBody()))
	}
	return errors.Join(append(problems, checkArms(m))...)
}
