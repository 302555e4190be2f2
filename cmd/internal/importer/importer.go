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

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Options are the user's choices.
type Options struct {
	Target Target
	// Namespace limits the search for workloads to one namespace.
	Namespace string
	// Name is the StackSet's name. It defaults to the workload's.
	Name string
	// Version is the version of the first Stack.
	Version string
	// InPlace leaves the workload as it is, and has the StackSet name it in spec.workloadRef.
	InPlace bool
	// DropLabels removes labels from the new pods until the old workload and Services do not select them.
	DropLabels bool
	// Ingress says what becomes of an Ingress. By default its class and annotations decide.
	Ingress IngressChoice
	// Gateway is the parent, as NAME or NAMESPACE/NAME, of an httpRoute that replaces a route of another kind.
	Gateway string
}

// Batch holds the result for each application.
type Batch struct {
	Results []*Result
	// Unrelated holds the objects that belong to none of several applications.
	Unrelated []Omission
}

// Result holds the objects to apply, and what the user should know before applying them.
type Result struct {
	From      string
	StackSet  v1.StackSet
	Templates []Template
	Omissions []Omission
	// Staying holds the objects that go on working beside the StackSet.
	Staying []Omission
	// Borrowed holds the fields of those that the controller sets, and that a deploy tool must not.
	Borrowed  []Omission
	Cautions  []string
	Endpoints []Endpoint
}

// Omission is a field that was not carried over, or a whole object if Path is empty.
// Why never holds a value that may be secret.
type Omission struct{ Object, Path, Why string }

// conversion is the import of one application.
type conversion struct {
	Options
	Result
	application
	intent
	source *Source
	spec   *v1.StackSetSpec
	stack  *v1.StackTemplateSpec
	// names holds the workload of each StackSet in the batch so far, by namespace and name.
	names map[string]*object

	// referent is the workload that an import in place names.
	referent *object

	pods []podTemplate
	// selectors are those of the old workload and of all Services.
	selectors []selector
	// removedLabels holds the keys of the labels that the old pods have and the new pods lack.
	removedLabels []string
	// serviceName names the Service by which callers reach the workload, and service is that object if it was found.
	serviceName string
	service     *object
	// backendPort is the one port that all routes go to, or 0 until a route has decided it.
	backendPort int32
	// converted holds the analysis templates that were converted so far, as several steps may use the same one.
	converted map[*object]*convertedTemplate
}

// Import converts the application that the target names, or else all.
func Import(source *Source, options Options) (*Batch, error) {
	apps, err := choose(source, options)
	if err != nil {
		return nil, err
	}
	batch := &Batch{}
	names := map[string]*object{}
	var nameErr error
	for _, app := range apps {
		c := &conversion{Options: options, application: app, source: source, names: names}
		nameErr = cmp.Or(nameErr, c.convert())
		batch.Results = append(batch.Results, &c.Result)
	}
	subject := "a workload"
	if len(apps) == 1 {
		subject = apps[0].String()
	}
	for _, o := range source.each() {
		if !o.claimed && isWorthListing(o, options) {
			o.omit("nothing ties it to %s", subject)
			batch.Unrelated = append(batch.Unrelated, o.finish()...)
		}
	}
	if len(apps) == 1 {
		only := batch.Results[0]
		only.Omissions, batch.Unrelated = append(only.Omissions, batch.Unrelated...), nil
	}
	if err := cmp.Or(source.problem(), nameErr); err != nil {
		return nil, err
	}
	return batch, nil
}

// isWorthListing reports whether the user should hear of an object that belongs to no application. An import in place
// replaces no manifest, so it tells only of the workloads and releasers that it has passed over.
func isWorthListing(o *object, options Options) bool {
	if options.InPlace {
		return o.isOmitted() && slices.Contains(slices.Concat(workloadKinds, companionKinds), o.kind)
	}
	return !o.live || o.isOmitted()
}

func choose(source *Source, options Options) ([]application, error) {
	if err := cmp.Or(options.Ingress.check(), checkGateway(options.Gateway)); err != nil {
		return nil, err
	}
	source.refuseDuplicates()
	if options.Target.name != "" {
		return source.named(options.Target, options.Namespace)
	}
	apps, err := source.everything(options.Namespace)
	if options.InPlace {
		apps = referable(apps)
	}
	if len(apps) > 1 && options.Name != "" {
		return nil, failure.Refuse("--name is for one workload, and there are %d: name one, such as %s/%s",
			len(apps), strings.ToLower(apps[0].workload.kind.Name), apps[0].workload.name)
	}
	return apps, err
}

// convert fills in the result. It returns only the lack of a name: faults of the input are recorded on its objects.
func (c *conversion) convert() error {
	c.From = c.String()
	c.Namespace = cmp.Or(c.workload.namespace, c.Namespace)
	c.spec = &c.StackSet.Spec
	c.stack = &c.StackSet.Spec.StackTemplate.Spec
	c.stack.Version = c.Version
	c.converted = map[*object]*convertedTemplate{}
	c.use(c.workload)
	if c.InPlace {
		return c.convertInPlace()
	}

	c.readWorkload()
	readRelease := c.readIntent()
	c.readService()
	c.readRoutes()
	nameErr := c.chooseName()
	c.separatePods()
	readRelease()
	c.splitByPods()
	c.readScaling()
	c.readBudgets()
	c.checkNetworkPolicies()
	c.explainServices()
	c.compareLabelsOfRelatedObjects()
	c.warnOfForbiddenKinds()
	c.collect()
	return nameErr
}

func (c *conversion) warnOfForbiddenKinds() {
	var names []string
	for _, kind := range c.source.forbidden {
		names = append(names, kind.plural+"."+kind.group)
	}
	if names != nil {
		c.caution("You may not list %s, so the import may have missed one.", strings.Join(names, ", "))
	}
}

// collect lists what became of the objects that were used. It then clears their records, as the next application
// may share one, such as an Ingress.
func (c *conversion) collect() {
	for _, o := range c.source.each() {
		switch {
		case !o.used:
			continue
		case o.stays:
			c.Staying = append(c.Staying, o.finish()[0])
		default:
			c.Omissions = append(c.Omissions, o.finish()...)
		}
		o.claimed = true
		o.reset()
	}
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
