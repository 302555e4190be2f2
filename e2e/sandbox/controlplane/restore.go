package controlplane

import (
	"context"
	"path"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
)

// Restore puts a namespaced object straight into etcd, as restoring a backup does. Unlike a creation through
// the API server, that keeps the object's UID, generation, creation time and status, and validates nothing.
func (c *ControlPlane) Restore(ctx context.Context, object *unstructured.Unstructured) error {
	// The API server writes built-in kinds as protobuf, but reads JSON too.
	data, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	key := path.Join("/registry", storagePrefix(object), object.GetNamespace(), object.GetName())
	_, err = c.store.Put(ctx, key, string(data))
	return err
}

// storagePrefix returns the folder of etcd in which the API server keeps the objects of a kind.
func storagePrefix(object *unstructured.Unstructured) string {
	kind := object.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	switch {
	case !kubescheme.Scheme.Recognizes(kind):
		return path.Join(resource.Group, resource.Resource)
	case kind.Kind == "Service":
		return "services/specs"
	case kind.Kind == "Ingress":
		return "ingress"
	default:
		return resource.Resource
	}
}
