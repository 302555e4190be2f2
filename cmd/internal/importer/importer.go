// Package importer turns a workload of another kind, and the objects around it, into a StackSet.
//
// Rules read the input only through field, which keeps an account. Whatever no
// rule has taken is listed in the end, so a field that nobody thought of is never lost silently.
package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Options are the user's choices.
type Options struct {
	Target Target
	// Namespace narrows the workloads of files. Name defaults to the workload's.
	Namespace, Name, Version string
	// KeepLabels lets the old selectors match the new pods.
	KeepLabels bool
}

// Result is what to apply, and what to know first.
type Result struct {
	From      string
	StackSet  v1.StackSet
	Templates []Template
	Omissions []Omission
	Cautions  []string
	Endpoints []Endpoint
}

// Omission is a field that was not carried over, or with no Path an object. Why never holds a value that may be secret.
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
	// selectors are those that the new pods must escape.
	selectors []selector
	// removed holds the keys of the labels that the new pods lack.
	removed []string
	// service is the Service that was carried over. The two names are those that a Rollout gives.
	service                         *object
	stableService, candidateService string
	converted                       map[*object]*convertedTemplate
}

// Import converts one workload.
func Import(source *Source, options Options) (*Result, error) {
	source.refuseRepeats()
	workload, err := source.workload(options.Target, options.Namespace)
	if err != nil {
		return nil, err
	}
	c := &conversion{Options: options, source: source, workload: workload, converted: map[*object]*convertedTemplate{}}
	c.From, c.spec, c.stack = workload.String(), &c.StackSet.Spec, &c.StackSet.Spec.StackTemplate.Spec
	c.Namespace, c.stack.Version = cmp.Or(workload.namespace, options.Namespace), options.Version
	c.use(workload)

	c.readWorkload()
	c.readService()
	c.readAutoscaler()
	c.readRoutes()
	unfit := c.chooseName()
	c.separatePods()
	if workload.kind == rollouts {
		c.readStrategy()
	}
	for _, o := range source.each() {
		if !o.used && !o.live {
			o.leave("nothing ties it to %s", workload)
		}
		if o.used || !o.live {
			c.Omissions = append(c.Omissions, o.close()...)
		}
	}
	if err := cmp.Or(source.problem(), unfit); err != nil {
		return nil, err
	}
	return &c.Result, nil
}

func (c *conversion) all(kind *Kind) []*object { return c.source.all(kind, c.Namespace) }

func (c *conversion) find(kind *Kind, name string) *object {
	objects := c.all(kind)
	if i := slices.IndexFunc(objects, func(o *object) bool { return o.name == name }); i >= 0 {
		return objects[i]
	}
	return nil
}

func (c *conversion) use(o *object) {
	o.used, o.secret = true, c.workload.name+"-credentials"
}

func (c *conversion) caution(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Cautions, text) {
		c.Cautions = append(c.Cautions, text)
	}
}

// generated reports whether a Stack or StackSet has made the object.
func generated(o *object) bool {
	return slices.ContainsFunc(peek[[]metav1.OwnerReference](o.at("metadata", "ownerReferences")), func(owner metav1.OwnerReference) bool {
		return owner.APIVersion == v1.SchemeGroupVersion.String()
	})
}

// chooseName avoids the names of existing objects, as the controller never takes one over.
func (c *conversion) chooseName() error {
	name := cmp.Or(c.Name, c.workload.name)
	if taken := c.clash(name); taken != nil && c.Name == "" {
		name += "-stackset"
		c.caution("The StackSet is called %s, as it would otherwise need the name of %s. --name chooses another.", name, taken)
	}
	if taken := c.clash(name); taken != nil {
		return app.Refuse("the StackSet %s would need the name of %s: pass another --name or --version", name, taken)
	}
	longest := name + "-" + c.Version
	if c.stack.Group != nil {
		longest += model.ServeSuffix
	}
	if len(validation.IsDNS1035Label(longest))+len(validation.IsDNS1123Label(name))+len(validation.IsDNS1123Label(c.Version)) > 0 {
		return app.Refuse("%q cannot name a Service: pass a --name and --version of lower-case letters, digits and dashes, which begin with a letter and come to 63 at most", longest)
	}
	if c.find(stackSets, name) != nil {
		c.caution("The StackSet %s exists, and applying this would change it. --name chooses another.", name)
	}
	c.StackSet.TypeMeta = typeMeta("StackSet")
	c.StackSet.Name, c.StackSet.Namespace = name, c.Namespace
	return nil
}

func (c *conversion) clash(name string) *object {
	stack := name + "-" + c.Version
	candidates := []*object{c.find(services, stack), c.find(services, stack+model.ServeSuffix), c.find(autoscalers, stack), c.find(ingresses, stack), c.find(httpRoutes, stack)}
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

// toolKeys begin the labels and annotations by which a tool claims an object, and so might prune or refuse a copy.
var toolKeys = []string{"helm.sh/", "meta.helm.sh/", "app.kubernetes.io/managed-by", "argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/"}

// takeMetadata takes the labels or annotations that are not yet accounted for.
func takeMetadata(f field) labels.Set {
	kept := labels.Set{}
	for _, key := range f.keys() {
		entry := f.child(key)
		_, left := f.object.left[entry.path]
		switch {
		case left || f.object.taken[entry.path]:
		case slices.ContainsFunc(toolKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			entry.leave("it belongs to the tool that manages the old object")
		case isCredential(key, entry.text()):
			entry.leave(isWithheld)
		default:
			kept[key] = take[string](entry)
		}
	}
	return kept
}

// shareLabels accounts for the labels of an object that its successor gets from the StackSet.
func (c *conversion) shareLabels(o *object) {
	own := o.at("metadata", "labels")
	for _, key := range own.keys() {
		if value, has := c.StackSet.Labels[key]; has && value == own.child(key).text() {
			own.child(key).done()
		} else {
			own.child(key).leave("generated objects have the StackSet's labels only")
		}
	}
}
