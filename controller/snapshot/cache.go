package snapshot

import (
	"maps"
	"sync"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Cache is the world as a stream of changes leaves it. Each kind has a version, which moves
// under the same lock as the objects, so that a barrier is checked against just what is copied.
type Cache struct {
	options *model.Options
	notify  func(model.Owner, Urgency)

	mutex    sync.RWMutex
	index    *model.Index
	shared   sharedMaps
	versions map[model.Kind]string
	// outages is replaced, never changed, as containers share it.
	outages model.Outages
}

// NewCache returns an empty cache. notify hears of each container that changes, and must not call the cache.
func NewCache(options *model.Options, notify func(model.Owner, Urgency)) *Cache {
	return &Cache{
		options:  options,
		notify:   notify,
		index:    model.NewIndex(builtin.Kinds()),
		versions: map[model.Kind]string{},
		outages:  model.Outages{},
	}
}

// Put records that an object was added or changed. The cache takes the object over, as it does in Replace.
func (c *Cache) Put(obj model.Object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.swap(model.KeyOf(obj), obj)
	c.versions[model.KindOf(obj)] = obj.GetResourceVersion()
}

// Delete records that an object was deleted, at the object's version.
func (c *Cache) Delete(obj model.Object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.swap(model.KeyOf(obj), nil)
	c.versions[model.KindOf(obj)] = obj.GetResourceVersion()
}

// Replace records all objects of a kind as they were at a version.
func (c *Cache) Replace(kind model.Kind, objects []model.Object, version string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	gone := map[model.Key]struct{}{}
	for obj := range c.index.All(kind) {
		gone[model.KeyOf(obj)] = struct{}{}
	}
	for _, obj := range objects {
		key := model.KeyOf(obj)
		delete(gone, key)
		if old := c.index.Get(key); old == nil || old.GetResourceVersion() != obj.GetResourceVersion() {
			c.swap(key, obj)
		}
	}
	for key := range gone {
		c.swap(key, nil)
	}
	c.versions[kind] = version
}

// Advance records that nothing of a kind has changed up to a version.
func (c *Cache) Advance(kind model.Kind, version string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.versions[kind] = version
}

// setOutage records why an optional kind cannot be read, or with "" that it can. It returns the earlier state.
func (c *Cache) setOutage(kind model.Kind, outage model.Outage) model.Outage {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before := c.outages[kind]
	c.outages = maps.Clone(c.outages)
	if outage == "" {
		delete(c.outages, kind)
	} else {
		c.outages[kind] = outage
	}
	return before
}

// currentOutages returns the outages, which the caller must not change.
func (c *Cache) currentOutages() model.Outages {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.outages
}

// get returns a cached object, or nil.
func (c *Cache) get(key model.Key) model.Object {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.index.Get(key)
}

// swap puts obj, or nothing, in a key's place, and notifies the containers that were and are concerned.
func (c *Cache) swap(key model.Key, obj model.Object) {
	old := c.index.Get(key)
	before := c.index.Root(old)
	if obj == nil {
		c.index.Delete(key)
	} else {
		obj = withoutIdleOutline(c.options, obj)
		c.shared.share(obj)
		if parent, owned := builtin.Kinds().Parent(obj); owned {
			shareWithOwner(obj, c.index.Owner(parent))
		}
		c.index.Put(obj)
	}
	c.shared.release(old)
	after := c.index.Root(obj)

	urgency := urgencyOf(old, obj)
	if endangersRequests(before, old, obj) {
		urgency = Edited
	}
	c.notifyOwner(before, urgency)
	c.notifyOwner(after, urgency)
	if set, isSet := old.(*v1.StackSet); isSet && obj == nil {
		c.notifyOwner(c.index.StandIn(model.ReferenceOf(set)), Changed)
	}
	// An experiment that has not started may be waiting for this template.
	if key.Kind == model.KindTemplate || key.Kind == model.KindClusterTemplate {
		for waiting := range c.index.Unstarted(key.Namespace) {
			c.notifyOwner(c.index.Root(waiting), Routine)
		}
	}
	// A foreign object that comes or goes may take or free a name that a Stack needs.
	foreign := before == nil && after == nil
	cameOrWent := old == nil || obj == nil
	if foreign && cameOrWent {
		for stack := range c.index.Claimants(key) {
			c.notifyOwner(c.index.Root(stack), Changed)
		}
	}
}

// notifyOwner reports a change in the container of a StackSet or experiment, unless that is nil or another's.
func (c *Cache) notifyOwner(root model.Object, urgency Urgency) {
	if root != nil && c.options.Manages(root) {
		c.notify(model.OwnerOf(root), urgency)
	}
}

// Owners returns the StackSets that the controller manages.
func (c *Cache) Owners() []model.Owner {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return managedOwners(c.index, c.options)
}

// Container returns a StackSet's container, or ErrGone, or ErrBehind.
func (c *Cache) Container(owner model.Owner, barrier *Barrier) (*model.Container, error) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	container, err := containerOf(c.index, owner, c.options, c.outages)
	if err == nil && !barrier.passedBy(c.index, c.versions, c.outages) {
		return nil, ErrBehind
	}
	return container, err
}
