package model

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Loan is the record in v1.AnnotationBorrowed of an object that has v1.LabelBorrowedBy. It is stored in the write that
// changes the fields, and says all that it takes to give them back, as the StackSet may be gone by then.
type Loan struct {
	// Controller is the --controller-id of the borrower.
	Controller string                      `json:"controller,omitempty"`
	Fields     map[FieldName]BorrowedField `json:"fields,omitempty"`
	// Since is when a Service was last pinned. That write may take any time to land, and none of it may come off
	// the drain. So it is Unseen, until the first pass that sees the pin puts its own time there.
	Since  *metav1.Time `json:"since,omitempty"`
	Unseen bool         `json:"unseen,omitempty"`

	// Stable is the revision of a workload that was promoted last, and Revisions lists those that may have pods.
	Stable    string   `json:"stable,omitempty"`
	Revisions []string `json:"revisions,omitempty"`
	// Left means that the workload has been told that only its hold remains.
	Left bool `json:"left,omitempty"`
}

// BorrowedField is what the user had in a field, and what the controller has put there.
type BorrowedField struct {
	Was         string      `json:"was"`
	Set         string      `json:"set"`
	Disturbance Disturbance `json:"disturbance,omitempty"`
}

// Disturbance is what somebody else has done to a borrowed field.
type Disturbance string

const (
	// Edited means that the field was given a new value, as by kubectl scale.
	Edited Disturbance = "Edited"
	// Reset means that the user's value was put back, as by a deploy tool that will do so again.
	Reset Disturbance = "Reset"
)

// Borrower returns the name of the StackSet that has borrowed an object, which may be nil, if any has.
func Borrower(obj Object) string {
	if obj == nil {
		return ""
	}
	return obj.GetLabels()[v1.LabelBorrowedBy]
}

// LoanOf returns the loan of an object. A record without the label is a copy, as kubectl rollout undo makes.
func LoanOf(obj Object) Loan {
	var loan Loan
	if Borrower(obj) == "" || json.Unmarshal([]byte(obj.GetAnnotations()[v1.AnnotationBorrowed]), &loan) != nil {
		return Loan{}
	}
	return loan
}

// WorkloadText returns the value of v1.AnnotationWorkload for a workload.
func WorkloadText(workload Key) string { return string(workload.Kind) + "/" + workload.Name }

func parseWorkload(namespace, text string) Key {
	kind, name, _ := strings.Cut(text, "/")
	return Key{Kind: Kind(kind), Namespace: namespace, Name: name}
}

// ReferenceOf returns the workload that a StackSet's spec.workloadRef names, or the zero Key.
func ReferenceOf(set *v1.StackSet) Key {
	if ref := set.Spec.WorkloadRef; ref != nil {
		return Key{Kind: Kind(ref.Kind), Namespace: set.Namespace, Name: ref.Name}
	}
	return Key{}
}

// workloadOf returns the workload that an object is, or goes with. It is the zero Key for any other object.
func (k *Kinds) workloadOf(obj Object) Key {
	lendable := k.Info(KindOf(obj)).Lendable
	if lendable == nil {
		return Key{}
	}
	if Borrower(obj) != "" {
		return NamedWorkload(obj)
	}
	if lendable.Follows != nil {
		return lendable.Follows(obj)
	}
	return Key{}
}

// OptedIn is the Lendable.Follows of a kind of workload, each of which goes with itself once it has the label.
func OptedIn(obj Object) Key {
	if obj.GetLabels()[v1.LabelReleasedBy] == "" {
		return Key{}
	}
	return KeyOf(obj)
}

// NamedWorkload returns the workload in an object's v1.AnnotationWorkload, or the zero Key.
func NamedWorkload(obj Object) Key {
	if text := obj.GetAnnotations()[v1.AnnotationWorkload]; text != "" {
		return parseWorkload(obj.GetNamespace(), text)
	}
	return Key{}
}
