package sandbox

import (
	"context"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	// This keeps the module, which has the CRDs, among the dependencies.
	_ "istio.io/api/label"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

func virtualServiceKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "networking.istio.io", Version: "v1", Kind: "VirtualService"}
}

// WithIstioCRD returns an Options.EditCRDs that adds Istio's own CRD of VirtualServices. Nothing follows those.
func WithIstioCRD(ctx context.Context) func(CRDs) (CRDs, error) {
	return func(crds CRDs) (CRDs, error) {
		module, err := moduleDir(ctx, "istio.io/api")
		if err != nil {
			return nil, err
		}
		all, err := manifest.Read(filepath.Join(module, "kubernetes/customresourcedefinitions.gen.yaml"))
		isOther := func(crd *unstructured.Unstructured) bool {
			return crd.GetName() != "virtualservices."+virtualServiceKind().Group
		}
		return append(crds, slices.DeleteFunc(all, isOther)...), err
	}
}
