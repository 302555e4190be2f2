// Package importer turns a workload of another kind, and the objects around it, into a StackSet.
//
// The conversion reads its input only through the type field, which records what became of each value: it is either
// taken, which means carried over, or omitted with a reason. A value that is neither is listed as omitted at the end,
// so a field that the importer does not know is never lost silently.
package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Options are the user's choices.
type Options struct {
	Target Target
	// Namespace limits the search for the workload to one namespace.
	Namespace string
	// Name is the StackSet's name. It defaults to the workload's.
	Name string
	// Version is the version of the first Stack.
	Version string
	// KeepLabels keeps all labels on the new pods, even if the old objects' selectors then match them.
	KeepLabels bool
}

// Result holds the objects to apply, and what the user should know before applying them.
type Result struct {
	From      string
	StackSet  v1.StackSet
	Templates []Template
	Omissions []Omission
	Cautions  []string
	Endpoints []Endpoint
}

// Omission is a field that was not carried over, or a whole object if Path is empty.
// Why never holds a value that may be secret.
type Omission struct{ Object, Path, Why string }

// conversion is one import under way.
type conversion struct {
	Options
	Result
	source   *Source
	workload *object
	spec     *v1.StackSetSpec
	stack    *v1.StackTemplateSpec

	pods []podTemplate
	// selectors are those of the old objects. They must not match the new pods.
	selectors []selector
	// removedLabels holds the keys of the labels that the old pods have and the new pods lack.
	removedLabels []string
	// service is the Service that was carried over, if any.
	service *object
	// stableService and candidateService are the names of the Services that a Rollout's strategy refers to.
	stableService, candidateService string
	// converted holds the analysis templates that were converted so far, as several steps may use the same one.
	converted map[*object]*convertedTemplate
}

// Import converts one workload.
func Import(source *Source, options Options) (*Result, error) {
	source.refuseDuplicates()
	workload, err := source.workload(options.Target, options.Namespace)
	if err != nil {
		return nil, err
	}
	c := &conversion{Options: options, source: source, workload: workload, converted: map[*object]*convertedTemplate{}}
	c.From = workload.String()
	c.Namespace = cmp.Or(workload.namespace, options.Namespace)
	c.spec = &c.StackSet.Spec
	c.stack = &c.StackSet.Spec.StackTemplate.Spec
	c.stack.Version = options.Version
	c.use(workload)

	c.readWorkload()
	c.readService()
	c.readAutoscaler()
	c.readRoutes()
	nameErr := c.chooseName()
	c.separatePods()
	c.compareLabelsOfRelatedObjects()
	if workload.kind == rollouts {
		c.readStrategy()
	}
	c.routeOnlyWhenReady()
	for _, o := range source.each() {
		if !o.used && !o.live {
			o.omit("nothing ties it to %s", workload)
		}
		if o.used || !o.live {
			c.Omissions = append(c.Omissions, o.finish()...)
		}
	}
	if err := cmp.Or(source.problem(), nameErr); err != nil {
		return nil, err
	}
	return &c.Result, nil
}

func (c *conversion) all(kind *Kind) []*object { return c.source.all(kind, c.Namespace) }

func (c *conversion) find(kind *Kind, name string) *object {
	for _, o := range c.all(kind) {
		if o.name == name {
			return o
		}
	}
	return nil
}

// use marks an object as belonging to the workload.
func (c *conversion) use(o *object) {
	o.used = true
	o.secret = c.workload.name + "-credentials"
}

func (c *conversion) caution(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(c.Cautions, text) {
		c.Cautions = append(c.Cautions, text)
	}
}

// generated reports whether a Stack or StackSet has made the object.
func generated(o *object) bool {
	owners := peek[[]metav1.OwnerReference](o.at("metadata", "ownerReferences"))
	return slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		return owner.APIVersion == v1.SchemeGroupVersion.String()
	})
}

// chooseName names the StackSet so that no object generated for it needs the name of an existing one. The controller
// never adopts an object, so it could not create such a Stack.
func (c *conversion) chooseName() error {
	name := cmp.Or(c.Name, c.workload.name)
	conflict := c.nameConflict(name)
	if conflict != nil && c.Name == "" {
		name += "-stackset"
		c.caution("The StackSet is called %s, as it would otherwise need the name of %s. --name chooses another.",
			name, conflict)
		conflict = c.nameConflict(name)
	}
	if conflict != nil {
		return failure.Refuse("the StackSet %s would need the name of %s: pass another --name or --version", name, conflict)
	}
	longest := name + "-" + c.Version
	if c.stack.Group != nil {
		longest += groups.ServeSuffix
	}
	violations := slices.Concat(
		validation.IsDNS1035Label(longest), validation.IsDNS1123Label(name), validation.IsDNS1123Label(c.Version))
	if len(violations) > 0 {
		return failure.Refuse("%q cannot name a Service: pass a --name and --version of lower-case letters, "+
			"digits and dashes, which begin with a letter and come to 63 at most", longest)
	}
	if c.find(stackSets, name) != nil {
		c.caution("The StackSet %s exists, and applying this would change it. --name chooses another.", name)
	}
	c.StackSet.TypeMeta = typeMeta("StackSet")
	c.StackSet.Name, c.StackSet.Namespace = name, c.Namespace
	return nil
}

// nameConflict returns an existing object whose name a StackSet of the given name would need, or nil.
func (c *conversion) nameConflict(name string) *object {
	stack := name + "-" + c.Version
	candidates := []*object{
		c.find(services, stack),
		c.find(services, stack+groups.ServeSuffix),
		c.find(autoscalers, stack),
		c.find(ingresses, stack),
		c.find(httpRoutes, stack),
	}
	if c.stack.Workload == v1.WorkloadCloneSet {
		candidates = append(candidates, c.find(cloneSets, stack))
	} else if c.stack.Group == nil {
		candidates = append(candidates, c.find(deployments, stack))
	}
	if c.spec.HTTPRoute != nil {
		candidates = append(candidates, c.find(httpRoutes, name))
	}
	for _, o := range candidates {
		if o != nil && !generated(o) {
			return o
		}
	}
	return nil
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1.SchemeGroupVersion.String(), Kind: kind}
}

// toolPrefixes begin the labels and annotations by which a deployment tool marks an object as its own.
// They are not copied, as the tool might prune or refuse a new object that has them.
var toolPrefixes = []string{
	"helm.sh/", "meta.helm.sh/", "app.kubernetes.io/managed-by",
	"argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/",
}

// takeMetadata takes the labels or annotations that are not yet taken or omitted.
// It omits those of deployment tools, and credentials.
func takeMetadata(f field) labels.Set {
	kept := labels.Set{}
	for _, key := range f.keys() {
		entry := f.child(key)
		if entry.isHandled() {
			continue
		}
		switch {
		case slices.ContainsFunc(toolPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			entry.omit("it belongs to the tool that manages the old object")
		case isCredential(key, entry.text()):
			entry.omit(withheldReason)
		default:
			kept[key] = take[string](entry)
		}
	}
	return kept
}

// compareLabelsOfRelatedObjects calls compareLabels for each Service, autoscaler and Ingress that was carried over.
// The StackSet's labels must be final by then.
func (c *conversion) compareLabelsOfRelatedObjects() {
	for _, o := range c.source.each() {
		inheritsLabels := o.kind == services || o.kind == autoscalers || o.kind == ingresses
		if o.used && inheritsLabels && !o.isOmitted() {
			c.compareLabels(o)
		}
	}
}

// compareLabels takes the labels of an object that the StackSet has too, and omits the others.
// The object that the controller generates in its place has only the StackSet's labels.
func (c *conversion) compareLabels(o *object) {
	own := o.at("metadata", "labels")
	for _, key := range own.keys() {
		if value, ok := c.StackSet.Labels[key]; ok && value == own.child(key).text() {
			own.child(key).markTaken()
		} else {
			own.child(key).omit("generated objects have the StackSet's labels only")
		}
	}
}
