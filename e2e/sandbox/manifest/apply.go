package manifest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// Applier does what kubectl apply --server-side does.
type Applier struct {
	client dynamic.Interface
	mapper *restmapper.DeferredDiscoveryRESTMapper
}

// NewApplier returns an Applier for the cluster.
func NewApplier(config *rest.Config) (*Applier, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Applier{
		client: client,
		mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(kinds)),
	}, nil
}

// Apply applies the objects in order, putting those that name no namespace
// into the given one. Unknown fields are an error. When it returns, the kinds
// that any CRDs among them define are served.
func (a *Applier) Apply(ctx context.Context, namespace string, objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		err := a.apply(ctx, namespace, object)
		if err == nil && object.GetKind() == "CustomResourceDefinition" {
			err = a.awaitKind(ctx, object)
		}
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func (a *Applier) apply(ctx context.Context, namespace string, object *unstructured.Unstructured) error {
	kind := object.GroupVersionKind()
	mapping, err := a.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// Somebody else, such as Helm, may have installed the kind since the last discovery.
		a.mapper.Reset()
		mapping, err = a.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return err
	}
	namespace = cmp.Or(object.GetNamespace(), namespace)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	resource := a.client.Resource(mapping.Resource).Namespace(namespace)
	_, err = resource.Patch(ctx, object.GetName(), types.ApplyPatchType, body,
		metav1.PatchOptions{FieldManager: "sandbox", Force: new(true), FieldValidation: metav1.FieldValidationStrict})
	return err
}

func (a *Applier) awaitKind(ctx context.Context, crd *unstructured.Unstructured) error {
	resource := schema.ParseGroupResource(crd.GetName()).WithVersion("")
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		a.mapper.Reset()
		_, err := a.mapper.KindFor(resource)
		if meta.IsNoMatchError(err) {
			return false, nil
		}
		return err == nil, err
	})
}
