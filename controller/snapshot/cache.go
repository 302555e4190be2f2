package snapshot

import (
	"maps"
	"sync"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// Cache is the world as a stream of changes leaves it. Each kind has a version, which moves
// under the same lock as the objects, so that a barrier is checked against just what is copied.
type Cache struct {
	options *model.Options
	notify  func(model.Owner, Urgency)
	// These two have locks of their own, and are used while mutex is held for reading.
	sharer    sharer
	interests interests

	mutex    sync.RWMutex
	index    *model.Index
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

// Admit takes over an object that has just been read, and returns it as the cache would hold it.
// A list has each of its objects admitted as that arrives, so that they are never all in memory at their full size.
func (c *Cache) Admit(obj model.Object) model.Object {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.sharer.admit(obj, c.options, c.index)
}

// Put records that an object was added or changed. The cache takes the object over.
func (c *Cache) Put(obj model.Object) {
	obj = c.Admit(obj)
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

// Replace records all objects of a kind as they were at a version. They have been admitted.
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

// swap puts obj, or nothing, in a key's place, and wakes the containers that were and are concerned.
func (c *Cache) swap(key model.Key, obj model.Object) {
	old := c.index.Get(key)
	before := c.index.Root(old)
	if obj == nil {
		c.index.Delete(key)
	} else {
		c.index.Put(obj)
	}
	after := c.index.Root(obj)

	urgency := urgencyOf(old, obj)
	if endangersRequests(before, old, obj) {
		urgency = Edited
	}
	c.wake(before, urgency)
	c.wake(after, urgency)
	if before != nil || after != nil || !sameButForVersion(old, obj) {
		c.wakeOnlookers(key, old, obj, after)
	}
}

// wake reports a change in the container of a StackSet or experiment, unless that is nil or another's.
func (c *Cache) wake(root model.Object, urgency Urgency) {
	if root != nil && c.options.Manages(root) {
		c.notify(model.OwnerOf(root), urgency)
	}
}

// Owners returns the StackSets that the controller manages, in no order.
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
	if err != nil {
		c.interests.set(owner, nil)
		return nil, err
	}
	// No change can come between the view and the record of its interests, as both are under one hold of the lock.
	c.interests.set(owner, container.Interests)
	if !barrier.passedBy(c.index, c.versions, c.outages) {
		return nil, ErrBehind
	}
	return container, nil
}
