package simulation

import (
	"context"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// api is the cluster as the controller's client shows it. Each write goes through send, which may spoil it.
type api struct {
	cluster *Cluster
	send    func(write func() (model.Object, error)) (model.Object, error)
}

func resourceOf(key model.Key) schema.GroupResource {
	return schema.GroupResource{Resource: string(key.Kind)}
}

// received returns a stored object as the real client would.
func received(obj model.Object) model.Object { return kube.Shrink(clone(obj)) }

func (a api) Get(_ context.Context, key model.Key) (model.Object, error) {
	obj := a.cluster.objects[key]
	if obj != nil {
		return received(obj), nil
	}
	return nil, apierrors.NewNotFound(resourceOf(key), key.Name)
}

func (a api) Create(_ context.Context, obj model.Object) (model.Object, error) {
	return a.send(func() (model.Object, error) {
		key := model.KeyOf(obj)
		if a.cluster.objects[key] != nil {
			return nil, apierrors.NewAlreadyExists(resourceOf(key), key.Name)
		}
		created := emptyLike(obj)
		if err := json.Unmarshal(change.Encode(obj), created); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		return a.cluster.admit(withStatusOf(created, emptyLike(obj)))
	})
}

func (a api) Patch(_ context.Context, key model.Key, patch []byte, subresource ...string) (model.Object, error) {
	return a.send(func() (model.Object, error) {
		old := a.cluster.objects[key]
		if old == nil {
			return nil, apierrors.NewNotFound(resourceOf(key), key.Name)
		}
		patched, err := merge(old, patch, len(subresource) > 0)
		switch {
		case err != nil:
			return nil, apierrors.NewBadRequest(err.Error())
		case patched.GetResourceVersion() != old.GetResourceVersion():
			return nil, conflict(key)
		case len(subresource) > 0:
			return a.cluster.admit(withStatusOf(clone(old), patched))
		}
		return a.cluster.admit(withStatusOf(patched, old))
	})
}

func (a api) Delete(_ context.Context, key model.Key, uid types.UID, version string) error {
	_, err := a.send(func() (model.Object, error) {
		old := a.cluster.objects[key]
		if old == nil {
			return nil, apierrors.NewNotFound(resourceOf(key), key.Name)
		}
		if old.GetUID() != uid || old.GetResourceVersion() != version {
			return nil, conflict(key)
		}
		a.cluster.remove(key, true)
		return nil, nil
	})
	return err
}

// Rehearse is a dry run of a patch. It stores nothing, so it bypasses send and no fault applies to it.
func (a api) Rehearse(_ context.Context, key model.Key, patch []byte) (model.Object, error) {
	old := a.cluster.objects[key]
	if old == nil {
		return nil, apierrors.NewNotFound(resourceOf(key), key.Name)
	}
	patched, err := merge(old, patch, false)
	if err == nil && a.cluster.Admit != nil {
		err = a.cluster.Admit(patched)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, nil
}

// merge applies a JSON merge patch to a copy of old. With statusOnly it leaves the spec out, which saves encoding it.
func merge(old model.Object, patch []byte, statusOnly bool) (model.Object, error) {
	base := old
	patched := emptyLike(old)
	if statusOnly {
		base = withStatusOf(emptyLike(old), old)
		base.SetResourceVersion(old.GetResourceVersion())
	}
	merged, err := jsonpatch.MergePatch(change.Encode(base), patch)
	if err != nil {
		return nil, err
	}
	return patched, json.Unmarshal(merged, patched)
}

func conflict(key model.Key) error {
	return apierrors.NewConflict(resourceOf(key), key.Name, errors.New("the object has been modified"))
}

func (c *Cluster) admit(obj model.Object) (model.Object, error) {
	if c.Admit != nil {
		if err := c.Admit(obj); err != nil {
			return nil, apierrors.NewForbidden(resourceOf(model.KeyOf(obj)), obj.GetName(), err)
		}
	}
	return received(c.store(obj, true)), nil
}

// Commit stores a planned creation or update as the controller's, with no applier and no encoding
// between. It is for tests of the planner alone, which it makes many times quicker.
func (c *Cluster) Commit(w *change.Write) model.Object { return c.store(clone(w.Want), true) }
