package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const noCounterpart = "Stackshift has no counterpart"

var labelsOrAnnotations = regexp.MustCompile(`(^|\.)(labels|annotations|metadata)$`)

// serverMetadata names the fields of metadata that the API server fills in.
var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink",
	"deletionTimestamp", "deletionGracePeriodSeconds",
}

// bookkeepingAnnotations are the annotations that hold the state of kubectl, the old controllers or the takeover.
var bookkeepingAnnotations = []string{
	"kubectl.kubernetes.io/last-applied-configuration",
	"deployment.kubernetes.io/revision",
	"rollout.argoproj.io/revision",
	"rollout.argoproj.io/workload-generation",
	"argo-rollouts.argoproj.io/managed-by-rollouts",
	v1.AnnotationAdoptBy,
}

// object is a Kubernetes object of the input, with the record of what became of its fields.
type object struct {
	document.Document
	// field is the root of the object. Omitting it omits the whole object.
	field
	kind            *Kind
	name, namespace string
	// live is true if the object came from a cluster, and false if it came from a file.
	live bool
	// used is true if the object belongs to the workload that is imported.
	used bool
	// claimed is true if it belongs to a workload whose import is done.
	claimed bool
	// stays is true if it is omitted because it goes on working as it is.
	stays bool
	// secret names the Secret that is to hold the credentials of the object's containers.
	secret string

	// taken holds the paths of the fields that were carried over.
	taken map[string]bool
	// omitted holds, by path, why a field was not carried over.
	omitted map[string]string
	// known holds, by the path of a mapping, the names that the importer has looked for in it.
	known map[string][]string

	problems []string
}

func newObject(kind *Kind, d document.Document, live bool) *object {
	o := &object{Document: d, kind: kind, live: live, known: map[string][]string{}}
	o.object = o
	o.fail(d.Decode(&o.value))
	if kind.schema != nil && !live {
		o.fail(d.Decode(kind.schema(d.Type().APIVersion)))
	}
	o.reset()
	if o.name == "" && o.problems == nil {
		o.at("metadata", "name").fail("is missing: name the object")
	}
	return o
}

// reset starts the record of what becomes of the fields, with those that never need a mention.
func (o *object) reset() {
	o.taken, o.omitted = map[string]bool{}, map[string]string{}
	o.used, o.stays = false, false
	metadata := o.at("metadata")
	o.name = take[string](metadata.at("name"))
	o.namespace = take[string](metadata.at("namespace"))
	for _, name := range []string{"apiVersion", "kind", "status"} {
		o.at(name).markTaken()
	}
	// These two calls only record the names as known, so that a typo for either is found in every object.
	o.at("spec")
	metadata.at("labels")
	for _, name := range serverMetadata {
		metadata.at(name).markTaken()
	}
	for _, key := range bookkeepingAnnotations {
		metadata.at("annotations").child(key).markTaken()
	}
}

func (o *object) String() string { return o.kind.Name + "/" + o.name }

func (o *object) fail(err error) {
	if err == nil {
		return
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if !slices.Contains(o.problems, line) {
			o.problems = append(o.problems, line)
		}
	}
}

// omitObject lists an object that belongs to the workload, but of which nothing is carried over.
func (o *object) omitObject(format string, args ...any) {
	o.used = true
	o.omit(format, args...)
}

// leave lists an object that belongs to the workload, and goes on working beside the StackSet.
func (o *object) leave(format string, args ...any) {
	clear(o.omitted)
	o.omitObject(format, args...)
	o.stays = true
}

// finish omits every field that is still unhandled, and returns all of the object's omissions.
func (o *object) finish() (omissions []Omission) {
	o.omitUnhandled(o.field)
	for _, path := range slices.SortedFunc(maps.Keys(o.omitted), comparePaths) {
		omissions = append(omissions, Omission{Object: o.String(), Path: path, Why: o.omitted[path]})
	}
	return omissions
}

// omitUnhandled omits each value at or below a field that is neither taken nor omitted, and reports typos on the way.
func (o *object) omitUnhandled(f field) {
	o.reportTypos(f)
	if f.isHandled() {
		// Nothing below needs to be listed, but a typo there may be the very reason that the field was omitted.
		for _, child := range f.children() {
			child.markTaken()
			o.omitUnhandled(child)
		}
		return
	}
	children := f.children()
	if children == nil && !f.isEmpty() {
		f.omit(noCounterpart)
	}
	for _, child := range children {
		o.omitUnhandled(child)
	}
}

// reportTypos fails each key of a mapping that is close to a known name. It skips objects whose names were checked
// already, by an API server or against a Go type.
func (o *object) reportTypos(f field) {
	_, isMapping := f.value.(map[string]any)
	if !isMapping || o.live || o.kind.schema != nil {
		return
	}
	known := o.known[f.path]
	for _, key := range f.keys() {
		if meant, found := document.Misspelt(key, known); found && !slices.Contains(known, key) {
			f.child(key).fail("unknown field: did you mean %q?", meant)
		}
	}
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// comparePaths orders paths as text, but list indexes as numbers, so that [2] comes before [10].
func comparePaths(a, b string) int {
	pad := func(number string) string { return strings.Repeat("0", max(10-len(number), 0)) + number[1:] }
	return strings.Compare(listIndex.ReplaceAllStringFunc(a, pad), listIndex.ReplaceAllStringFunc(b, pad))
}
