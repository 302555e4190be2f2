package model_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

func TestWhoAppliesAField(t *testing.T) {
	const replicas = `{"f:spec":{"f:replicas":{},"f:template":{}}}`
	entry := func(manager string, operation metav1.ManagedFieldsOperationType, fields string) []metav1.ManagedFieldsEntry {
		return []metav1.ManagedFieldsEntry{{Manager: manager, Operation: operation, FieldsV1: metav1.NewFieldsV1(fields)}}
	}
	scaled := entry("scaler", "Apply", replicas)
	scaled[0].Subresource = "scale"
	for name, test := range map[string]struct {
		field       model.Field
		managed     []metav1.ManagedFieldsEntry
		lastApplied string
		want        string
	}{
		"server-side": {managed: entry("flux", "Apply", replicas), want: "flux"},
		"server-side, merged or not": {
			field: model.Field{Merged: true}, managed: entry("flux", "Apply", replicas), want: "flux",
		},
		"server-side, other fields":     {managed: entry("flux", "Apply", `{"f:spec":{"f:template":{}}}`)},
		"an edit":                       {managed: entry("kubectl-edit", "Update", replicas)},
		"the scale subresource":         {managed: scaled},
		"Helm's update":                 {managed: entry("helm", "Update", replicas), want: "helm"},
		"Helm's update of a default":    {field: model.Field{Defaulted: true}, managed: entry("helm", "Update", replicas)},
		"Helm's update, which merges":   {field: model.Field{Merged: true}, managed: entry("helm", "Update", replicas)},
		"client-side, and scaled since": {lastApplied: `{"spec":{"replicas":4}}`, want: "kubectl apply"},
		"client-side, which merges":     {field: model.Field{Merged: true}, lastApplied: `{"spec":{"replicas":4}}`},
		"client-side, as null":          {lastApplied: `{"spec":{"replicas":null}}`},
		"client-side, with a default": {
			managed: entry("kubectl-client-side-apply", "Update", replicas), lastApplied: `{"spec":{}}`,
		},
		"a mangled manifest": {lastApplied: `{"spec":[`},
		"a key with dots": {
			field:   model.Field{Path: []string{"metadata", "a.b/c"}},
			managed: entry("flux", "Apply", `{"f:metadata":{"f:a.b/c":{}}}`), want: "flux",
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.field.Name = "spec.replicas"
			lendable := model.Lendable{Fields: []model.Field{{Name: "spec.paused"}, test.field}}
			obj := &model.Stub{ObjectMeta: metav1.ObjectMeta{
				ManagedFields: test.managed, Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: test.lastApplied},
			}}
			// An object may be shrunk twice, and has lost its manifest by the second time.
			for range 2 {
				lendable.KeepAppliers(obj)
				obj.Annotations = nil
				if got, other := test.field.AppliedBy(obj), lendable.Fields[0].AppliedBy(obj); got != test.want || other != "" {
					t.Errorf("it is applied by %q and the other field by %q, want %q and nobody", got, other, test.want)
				}
			}
		})
	}
}
