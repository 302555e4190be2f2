package model

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A deploy tool puts back each field of its manifest whenever it applies that, so such a field cannot be borrowed.
// The API server's records of who applies what are large. They are read once, when an object arrives.

// clientSideApplier stands for whoever has applied an object with a last-applied-configuration.
const clientSideApplier = "kubectl apply"

// KeepAppliers reduces the managedFields of a newly read object to one entry for each field that a tool applies.
func (l *Lendable) KeepAppliers(obj Object) {
	var kept []metav1.ManagedFieldsEntry
	for i := range l.Fields {
		if manager := l.Fields[i].findApplier(obj); manager != "" {
			kept = append(kept, metav1.ManagedFieldsEntry{
				Manager: manager, Operation: metav1.ManagedFieldsOperationApply,
				FieldsV1: metav1.NewFieldsV1(l.Fields[i].fieldSet()),
			})
		}
	}
	obj.SetManagedFields(kept)
}

// AppliedBy returns the tool that applies the field of an object that has been through KeepAppliers, if any does.
func (f *Field) AppliedBy(obj Object) string {
	for _, entry := range obj.GetManagedFields() {
		if entry.FieldsV1 != nil && entry.FieldsV1.GetRawString() == f.fieldSet() {
			return entry.Manager
		}
	}
	return ""
}

func (f *Field) findApplier(obj Object) string {
	for _, entry := range obj.GetManagedFields() {
		// Helm's client-side updates leave no copy of the manifest on the object, so its ownership has to tell.
		byHelm := strings.HasPrefix(entry.Manager, "helm") && !f.Merged && !f.Defaulted
		applies := entry.Operation == metav1.ManagedFieldsOperationApply || byHelm
		if applies && entry.Subresource == "" && entry.FieldsV1 != nil && f.isIn(entry.FieldsV1.GetRawBytes(), "f:") {
			return entry.Manager
		}
	}
	// This outlasts the ownership, which passes to whoever else has last written the field.
	if manifest := obj.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; !f.Merged && f.isIn([]byte(manifest), "") {
		return clientSideApplier
	}
	return ""
}

func (f *Field) path() []string {
	if f.Path != nil {
		return f.Path
	}
	return strings.Split(string(f.Name), ".")
}

// isIn reports whether a JSON document, whose keys have some prefix, sets the field.
func (f *Field) isIn(document json.RawMessage, prefix string) bool {
	for _, key := range f.path() {
		var fields map[string]json.RawMessage
		if json.Unmarshal(document, &fields) != nil {
			return false
		}
		document = fields[prefix+key]
	}
	return document != nil && string(document) != "null"
}

// fieldSet returns the field as managedFields spell it.
func (f *Field) fieldSet() string {
	path := f.path()
	return `{"f:` + strings.Join(path, `":{"f:`) + `":{}` + strings.Repeat("}", len(path))
}
