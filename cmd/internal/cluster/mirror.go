package cluster

import (
	"context"
	"math"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// mirror is a Fleet's copy of one kind. It is the store of a cache.Reflector.
type mirror[Object any] struct {
	fleet *Fleet
	// decode also names the application that the object is part of.
	decode func(*unstructured.Unstructured) (Object, types.NamespacedName)

	byApp map[types.NamespacedName]map[types.NamespacedName]Object
	// appOf finds an object again after its label has changed.
	appOf map[types.NamespacedName]types.NamespacedName
	// read is set by the first list, and err is why the last request has failed.
	read bool
	err  error
}

func newMirror[Object any](
	f *Fleet, decode func(*unstructured.Unstructured) (Object, types.NamespacedName),
) mirror[Object] {
	return mirror[Object]{
		fleet: f, decode: decode,
		byApp: map[types.NamespacedName]map[types.NamespacedName]Object{},
		appOf: map[types.NamespacedName]types.NamespacedName{},
	}
}

// run keeps the copy current until the context ends. For a user who may list but not watch, it lists again and again.
func (m *mirror[Object]) run(ctx context.Context, resource dynamic.ResourceInterface, selector string) {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			list, err := resource.List(ctx, options)
			m.noteOutcome(err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if err := m.probe(ctx, resource); err != nil {
				return nil, err
			}
			options.LabelSelector = selector
			return resource.Watch(ctx, options)
		},
	}
	// The errors are shown on the page, and would only repeat themselves in the terminal.
	silent := logr.Discard()
	backoff := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Steps: math.MaxInt32, Cap: 2 * time.Second}
	options := cache.ReflectorOptions{Logger: &silent, Backoff: &backoff}
	cache.NewReflectorWithOptions(source, nil, m, options).RunWithContext(logr.NewContext(ctx, silent))
}

// probe finds out whether the kind can be read. A watch cannot tell: it may be
// refused to a user who may list, and the client turns one that times out into an empty one.
func (m *mirror[Object]) probe(ctx context.Context, resource dynamic.ResourceInterface) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := resource.List(ctx, metav1.ListOptions{Limit: 1})
	m.noteOutcome(err)
	return err
}

func (m *mirror[Object]) noteOutcome(err error) {
	if apierrors.IsNotFound(err) {
		err = missingCRDsError(err)
	}
	m.fleet.mutex.Lock()
	defer m.fleet.mutex.Unlock()
	if (err == nil) != (m.err == nil) {
		m.fleet.touchAll()
	}
	m.err = err
}

// Add implements cache.ReflectorStore.
func (m *mirror[Object]) Add(item any) error { return m.Update(item) }

// Update implements cache.ReflectorStore.
func (m *mirror[Object]) Update(item any) error {
	m.fleet.mutex.Lock()
	defer m.fleet.mutex.Unlock()
	m.put(item.(*unstructured.Unstructured))
	return nil
}

// Delete implements cache.ReflectorStore.
func (m *mirror[Object]) Delete(item any) error {
	m.fleet.mutex.Lock()
	defer m.fleet.mutex.Unlock()
	m.remove(nameOf(item.(*unstructured.Unstructured)))
	return nil
}

// Replace implements cache.ReflectorStore.
func (m *mirror[Object]) Replace(items []any, _ string) error {
	m.fleet.mutex.Lock()
	defer m.fleet.mutex.Unlock()
	for name := range m.appOf {
		m.remove(name)
	}
	for _, item := range items {
		m.put(item.(*unstructured.Unstructured))
	}
	m.read = true
	m.fleet.touch(AnyApp)
	return nil
}

// Resync implements cache.ReflectorStore.
func (m *mirror[Object]) Resync() error { return nil }

func (m *mirror[Object]) put(object *unstructured.Unstructured) {
	name := nameOf(object)
	m.remove(name)
	object.SetManagedFields(nil)
	decoded, app := m.decode(object)
	if m.byApp[app] == nil {
		m.byApp[app] = map[types.NamespacedName]Object{}
	}
	m.byApp[app][name], m.appOf[name] = decoded, app
	m.fleet.touch(app)
}

func (m *mirror[Object]) remove(name types.NamespacedName) {
	app, held := m.appOf[name]
	if !held {
		return
	}
	delete(m.appOf, name)
	if delete(m.byApp[app], name); len(m.byApp[app]) == 0 {
		delete(m.byApp, app)
	}
	m.fleet.touch(app)
}

func nameOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
