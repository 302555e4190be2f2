package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"

	coremodel "github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Store is etcd. Writing to it directly makes and removes a large fleet many times quicker than the API server does.
type Store struct{ clientv3.KV }

// kindsOfAStackSet are those that a StackSet of a fleet comes to.
var kindsOfAStackSet = []schema.GroupVersionKind{
	zv1.SchemeGroupVersion.WithKind("StackSet"),
	zv1.SchemeGroupVersion.WithKind("Stack"),
	{Group: "apps", Version: "v1", Kind: "Deployment"},
	{Version: "v1", Kind: "Service"},
	{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
	{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "HTTPRoute"},
}

// Empty removes all that any phase makes from a namespace. No controller may be running.
func (s Store) Empty(ctx context.Context, namespace string) error {
	further := []schema.GroupVersionKind{
		zv1.SchemeGroupVersion.WithKind("StackExperiment"), zv1.SchemeGroupVersion.WithKind("StackAnalysisTemplate"),
		{Group: "apps", Version: "v1", Kind: "ControllerRevision"},
		{Version: "v1", Kind: "Pod"}, {Version: "v1", Kind: "Event"},
	}
	// The API server would otherwise collect the addresses of the Services during a later measurement.
	folders := []string{"/registry/ipaddresses/"}
	for _, kind := range append(further, kindsOfAStackSet...) {
		folders = append(folders, controlplane.StorageFolder(kind, namespace))
	}
	for _, folder := range folders {
		if _, err := s.Delete(ctx, folder, clientv3.WithPrefix()); err != nil {
			return fmt.Errorf("delete %s: %w", folder, err)
		}
	}
	return nil
}

// Model is the objects of one StackSet, as a controller has left them.
type Model struct {
	name    string
	objects []unstructured.Unstructured
}

// Model reads the fleet's first StackSet. The namespace must have no other.
func (f Fleet) Model(ctx context.Context) (*Model, error) {
	model := &Model{name: f.Names[0]}
	for _, kind := range kindsOfAStackSet {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		list, err := f.Dynamic.Resource(resource).Namespace(f.Namespace).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		model.objects = append(model.objects, list.Items...)
	}
	for i := range model.objects {
		object := &model.objects[i]
		object.SetResourceVersion("")
		// No two Services may have one address.
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
	}
	return model, nil
}

// Unmanaged returns the model with a StackSet that belongs to no controller that runs.
func (m *Model) Unmanaged() *Model {
	other := &Model{name: m.name, objects: append([]unstructured.Unstructured{*m.objects[0].DeepCopy()}, m.objects[1:]...)}
	annotations := map[string]string{zv1.AnnotationController: "nobody"}
	maps.Copy(annotations, other.objects[0].GetAnnotations())
	other.objects[0].SetAnnotations(annotations)
	return other
}

// hashAnnotation matches those that tell what a Stack was made from.
var hashAnnotation = regexp.MustCompile(`-hash":"h[0-9a-f]{7}`)

// Seed stores a copy of a model for each StackSet of a fleet, with a name, UIDs and hashes of its own.
func (s Store) Seed(ctx context.Context, model *Model, f Fleet) error {
	texts := make([]string, len(model.objects))
	for i := range model.objects {
		text, err := model.objects[i].MarshalJSON()
		if err != nil {
			return err
		}
		texts[i] = string(text)
	}
	return f.Each(ctx, func(ctx context.Context, name string) error {
		pairs := []string{model.name, name}
		if f.HTTPRoutes {
			pairs = append(pairs, routeHash(texts[0]), routeHash(strings.ReplaceAll(texts[0], model.name, name)))
		}
		for i := range model.objects {
			pairs = append(pairs, string(model.objects[i].GetUID()), string(uuid.NewUUID()))
		}
		rename := strings.NewReplacer(pairs...)
		rehash := func(found string) string {
			return fmt.Sprintf(`-hash":"h%x`, sha256.Sum256([]byte(name+found)))[:len(found)]
		}
		var puts []clientv3.Op
		for i := range model.objects {
			object := &model.objects[i]
			key := controlplane.StorageFolder(object.GroupVersionKind(), f.Namespace) + rename.Replace(object.GetName())
			text := rename.Replace(texts[i])
			if object.GetKind() == "Stack" {
				text = hashAnnotation.ReplaceAllStringFunc(text, rehash)
			}
			puts = append(puts, clientv3.OpPut(key, text))
		}
		_, err := s.Txn(ctx).Then(puts...).Commit()
		return err
	})
}

// routeHash is what a controller notes on the HTTPRoute of a StackSet, which is given as JSON.
func routeHash(text string) string {
	var set zv1.StackSet
	_ = json.Unmarshal([]byte(text), &set) // The API server has held it to its schema.
	return coremodel.Hash(set.Spec.HTTPRoute)
}

// AwaitSeeded returns once the API server has caught up with etcd. It refuses a consistent list until then.
func (f Fleet) AwaitSeeded(ctx context.Context) error {
	for _, kind := range kindsOfAStackSet {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
			_, err := f.Dynamic.Resource(resource).Namespace(f.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "none"})
			return err == nil || apierrors.IsNotFound(err), nil
		})
		if err != nil {
			return fmt.Errorf("wait for the API server to have all %s: %w", resource.Resource, err)
		}
	}
	return nil
}
