package invariants

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// FieldsComeBack is that a user's object is written only under its workload's opt-in, and only in the
// fields that may be borrowed. Each such write leaves the user's value in the field or on record.
const FieldsComeBack Invariant = "FieldsComeBack"

const (
	pausedField    = "spec.paused"
	partitionField = "spec.updateStrategy.partition"
	replicasField  = "spec.replicas"
)

// loan is the record in v1.AnnotationBorrowed.
type loan struct {
	// Revisions lists those of a CloneSet that may have pods.
	Revisions []string `json:"revisions"`
	Fields    map[string]struct {
		Was string `json:"was"`
		Set string `json:"set"`
		// Disturbance is not empty once somebody else has changed the field.
		Disturbance string `json:"disturbance"`
	} `json:"fields"`
	Stable string `json:"stable"`
}

// loanOf is empty for an object without the label, as nothing would find its record.
func loanOf(object metav1.Object) (record loan) {
	if !isBorrowed(object) || json.Unmarshal([]byte(object.GetAnnotations()[v1.AnnotationBorrowed]), &record) != nil {
		return loan{}
	}
	return record
}

func isBorrowed(object metav1.Object) bool { return object.GetLabels()[v1.LabelBorrowedBy] != "" }

// usersValue returns what a field with some value would be if it were given back.
func (l loan) usersValue(name, value string) string {
	if record, borrowed := l.Fields[name]; borrowed && record.Set == value {
		return record.Was
	}
	return value
}

func usersReplicas(workload *appsv1.Deployment) int {
	present := fmt.Sprint(ptr.Deref(workload.Spec.Replicas, 1))
	replicas, _ := strconv.Atoi(loanOf(workload).usersValue(replicasField, present))
	return replicas
}

// borrowable is a field that the controller may borrow.
type borrowable struct {
	// name is the field's in a loan, and is its path too unless that is given.
	name string
	path []string
	// unset is the value that the field's absence stands for.
	unset string
	// asJSON means that a loan has a string with its quotes.
	asJSON bool
}

func borrowableOf(kind string) []borrowable {
	const kedaPaused = "autoscaling.keda.sh/paused"
	switch kind {
	case "Deployment":
		return []borrowable{{name: pausedField, unset: "false"}}
	case "CloneSet":
		return []borrowable{
			{name: partitionField, asJSON: true}, {name: "spec.updateStrategy.paused"}, {name: replicasField, unset: "1"},
		}
	case "Service":
		return []borrowable{{name: "spec.selector", path: []string{"spec", "selector", revisionLabel}}}
	case "HorizontalPodAutoscaler":
		return []borrowable{
			{name: "spec.behavior.scaleUp.selectPolicy", unset: "Max"},
			{name: "spec.behavior.scaleDown.selectPolicy", unset: "Max"}, {name: "spec.maxReplicas"},
		}
	case "ScaledObject":
		return []borrowable{
			{name: "metadata.annotations[" + kedaPaused + "]", path: []string{"metadata", "annotations", kedaPaused}},
		}
	}
	return nil
}

// take removes the field from a manifest, and returns its value as a loan has it.
func (b *borrowable) take(manifest map[string]any) string {
	path := b.path
	if path == nil {
		path = strings.Split(b.name, ".")
	}
	value, _, _ := unstructured.NestedFieldNoCopy(manifest, path...)
	unstructured.RemoveNestedField(manifest, path...)
	if text, isText := value.(string); isText && !b.asJSON {
		return text
	}
	return cmp.Or(jsonOf(value), b.unset)
}

// jsonOf is empty for nil.
func jsonOf(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // An oracle must not pass over what it cannot read.
	}
	return strings.TrimPrefix(string(text), "null")
}

func manifestOf(object runtime.Object) (manifest map[string]any) {
	if err := json.Unmarshal([]byte(jsonOf(object)), &manifest); err != nil {
		panic(err) // What was just encoded decodes.
	}
	return manifest
}

func kindOf(object runtime.Object) string {
	if plain, is := object.(*unstructured.Unstructured); is {
		return plain.GetKind()
	}
	return reflect.TypeOf(object).Elem().Name()
}

// checkLoan judges an update of a user's object that has a loan before or after, and reports whether w is one.
func (c *Checker) checkLoan(w *write, change Change) bool {
	if w.old == nil || w.new == nil || !isBorrowed(w.old) && !isBorrowed(w.new) || c.isOwned(w.old) || c.isOwned(w.new) {
		return false
	}
	if old, is := w.old.(*corev1.Service); is && has(old, v1.AnnotationSharedService) {
		checkOutlastingService(w, old)
		return true
	}
	kind := kindOf(change.Old)
	before, after := manifestOf(change.Old), manifestOf(change.New)
	c.checkOptIn(w, kind, before)
	was, is := loanOf(w.old), loanOf(w.new)
	for _, field := range borrowableOf(kind) {
		users := cmp.Or(was.usersValue(field.name, field.take(before)), field.unset)
		if kept := cmp.Or(is.usersValue(field.name, field.take(after)), field.unset); kept != users {
			w.violatef(FieldsComeBack, "loses the user's %s, which was %q and would come back as %q", field.name, users, kept)
		}
	}
	if path := firstDifference("", usersPart(before), usersPart(after)); path != "" {
		w.violatef(FieldsComeBack, "changes %s, which may not be borrowed", path[1:])
	}
	if !isBorrowed(w.new) && (has(w.new, v1.AnnotationBorrowed) || has(w.new, v1.AnnotationWorkload)) {
		w.violatef(FieldsComeBack, "ends the loan, and leaves its annotations behind")
	}
	return true
}

// checkOptIn judges the write that starts a loan. One that arrives late is given back like any other.
func (c *Checker) checkOptIn(w *write, kind string, manifest map[string]any) {
	if isBorrowed(w.old) || w.late {
		return
	}
	borrower, name := w.new.GetLabels()[v1.LabelBorrowedBy], annotatedOn(w.new)
	r := c.referents[name]
	if r == nil || r.releaser != borrower || !r.optedIn.heldSince(w.horizon) || !r.released.heldSince(w.horizon) {
		w.violatef(FieldsComeBack, "borrows it for %q, which StackSet %s does not release", name.text, borrower)
		return
	}
	belongs := name.text == kind+"/"+w.old.GetName()
	if target, scales, _ := unstructured.NestedStringMap(manifest, "spec", "scaleTargetRef"); scales {
		belongs = name.text == cmp.Or(target["kind"], "Deployment")+"/"+target["name"]
	} else if f := c.releaserOf(r); kind == "Service" {
		belongs = f == nil || f.editedAt.After(w.horizon) || f.namedService().Name == w.old.GetName()
	}
	if !belongs {
		w.violatef(FieldsComeBack, "borrows it for %s, which it does not go with", name.text)
	}
}

// checkOutlastingService judges a write to a Service that spec.service had taken over, and whose StackSet is gone.
func checkOutlastingService(w *write, old *corev1.Service) {
	var record struct {
		Selector map[string]string `json:"selector"`
	}
	next, _ := w.new.(*corev1.Service)
	wanted := old.Spec.Selector
	if !isBorrowed(next) && json.Unmarshal([]byte(old.Annotations[v1.AnnotationBorrowed]), &record) == nil {
		wanted = record.Selector
	}
	if !equal(wanted, next.Spec.Selector) {
		w.violatef(FieldsComeBack, "does not give the Service back with the selector that it had")
	}
}

// usersPart strips a manifest of the controller's marks, and of what the API server keeps or fills in.
func usersPart(manifest map[string]any) map[string]any {
	for _, path := range [][]string{
		{"apiVersion"}, {"kind"}, {"status"},
		{"metadata", "resourceVersion"}, {"metadata", "generation"}, {"metadata", "managedFields"},
		{"metadata", "labels", v1.LabelBorrowedBy}, {"metadata", "annotations", v1.AnnotationBorrowed},
		{"metadata", "annotations", v1.AnnotationWorkload}, {"metadata", "annotations", v1.AnnotationFence},
		// Kruise empties this list as the pods go.
		{"spec", "scaleStrategy", "podsToDelete"},
	} {
		unstructured.RemoveNestedField(manifest, path...)
	}
	const doubling = `{"periodSeconds":15,"type":"Percent","value":100}`
	const fourPods = `{"periodSeconds":15,"type":"Pods","value":4}`
	for direction, defaults := range map[string]string{
		"scaleUp":   `{"policies":[` + fourPods + `,` + doubling + `],"stabilizationWindowSeconds":0}`,
		"scaleDown": `{"policies":[` + doubling + `]}`,
	} {
		if rules, _, _ := unstructured.NestedFieldNoCopy(manifest, "spec", "behavior", direction); jsonOf(rules) == defaults {
			unstructured.RemoveNestedField(manifest, "spec", "behavior", direction)
		}
	}
	return manifest
}

// firstDifference returns the least path at which two values differ, or nothing. An empty object counts as none.
func firstDifference(path string, a, b any) (least string) {
	left, leftIsObject := a.(map[string]any)
	right, rightIsObject := b.(map[string]any)
	if !leftIsObject && a != nil || !rightIsObject && b != nil {
		if reflect.DeepEqual(a, b) {
			return ""
		}
		return path
	}
	for _, side := range [...]map[string]any{left, right} {
		for key := range side {
			if found := firstDifference(path+"."+key, left[key], right[key]); found != "" && (least == "" || found < least) {
				least = found
			}
		}
	}
	return least
}
