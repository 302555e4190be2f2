package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

const noCounterpart = "Stackshift has no counterpart"

var labelsOrAnnotations = regexp.MustCompile(`(^|\.)(labels|annotations|metadata)$`)

// object is an input, with the account of what became of its fields.
type object struct {
	document.Document
	field
	kind            *Kind
	name, namespace string
	// live means that it came from a cluster, and used that it belongs to the workload.
	live, used bool
	// secret names the Secret that is to hold the credentials of its containers.
	secret string

	// These three are by path.
	taken map[string]bool
	left  map[string]string
	known map[string][]string

	problems []string
}

func newObject(kind *Kind, d document.Document, live bool) *object {
	o := &object{Document: d, kind: kind, live: live, taken: map[string]bool{}, left: map[string]string{}, known: map[string][]string{}}
	o.object = o
	o.fail(d.Decode(&o.value))
	if kind.schema != nil && !live {
		o.fail(d.Decode(kind.schema(d.Type().APIVersion)))
	}
	metadata := o.at("metadata")
	o.name, o.namespace = take[string](metadata.at("name")), take[string](metadata.at("namespace"))
	if o.name == "" && o.problems == nil {
		metadata.at("name").fail("is missing: name the object")
	}
	for _, name := range []string{"apiVersion", "kind", "status"} {
		o.at(name).done()
	}
	o.at("spec")
	metadata.at("labels")
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		metadata.at(name).done()
	}
	for _, key := range []string{"kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision", "rollout.argoproj.io/revision",
		"rollout.argoproj.io/workload-generation", "argo-rollouts.argoproj.io/managed-by-rollouts"} {
		metadata.at("annotations").child(key).done()
	}
	return o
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

// leaveWhole lists an object of which nothing is carried over.
func (o *object) leaveWhole(format string, args ...any) {
	o.used = true
	o.leave(format, args...)
}

// close lists every field that no rule has accounted for, and returns the whole list.
func (o *object) close() (omissions []Omission) {
	o.sweep(o.field)
	for _, path := range slices.SortedFunc(maps.Keys(o.left), comparePaths) {
		omissions = append(omissions, Omission{Object: o.String(), Path: path, Why: o.left[path]})
	}
	return omissions
}

func (o *object) sweep(f field) {
	_, left := o.left[f.path]
	if _, isMapping := f.value.(map[string]any); isMapping && !o.live && o.kind.schema == nil {
		for _, key := range f.keys() {
			if meant, found := document.Misspelt(key, o.known[f.path]); found && meant != key && !slices.Contains(o.known[f.path], key) {
				f.child(key).fail("unknown field: did you mean %q?", meant)
			}
		}
	}
	if left || o.taken[f.path] {
		// A slip may be the very reason that the field was left.
		o.sweepForSlips(f)
		return
	}
	children := f.children()
	if children == nil && !f.empty() {
		f.leave(noCounterpart)
	}
	for _, child := range children {
		o.sweep(child)
	}
}

func (o *object) sweepForSlips(f field) {
	for _, child := range f.children() {
		child.done()
		o.sweep(child)
	}
}

var index = regexp.MustCompile(`\[\d+\]`)

// comparePaths puts [2] before [10].
func comparePaths(a, b string) int {
	pad := func(number string) string { return strings.Repeat("0", max(10-len(number), 0)) + number[1:] }
	return strings.Compare(index.ReplaceAllStringFunc(a, pad), index.ReplaceAllStringFunc(b, pad))
}
