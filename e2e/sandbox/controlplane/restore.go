package controlplane

import (
	"context"
	"path"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	key := StorageFolder(object.GroupVersionKind(), object.GetNamespace()) + object.GetName()
	_, err = c.store.Put(ctx, key, string(data))
	return err
}

// StoreURL returns where etcd takes clients.
func (c *ControlPlane) StoreURL() string { return "http://" + c.etcd.Clients[0].Addr().String() }

// StorageFolder returns the start of the keys under which the API server keeps a namespace's objects of a kind.
func StorageFolder(kind schema.GroupVersionKind, namespace string) string {
	return path.Join("/registry", storagePrefix(kind), namespace) + "/"
}

func storagePrefix(kind schema.GroupVersionKind) string {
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
