package snapshot

import (
	"maps"
	"sync"

	"github.com/stackshift-io/stackshift/core/world"
)

// Cache is the world as a stream of changes leaves it. Each kind has a version, which moves
// under the same lock as the objects, so that a barrier is checked against just what is copied.
type Cache struct {
	options *world.Options
	notify  func(world.Owner, Urgency)

	mutex    sync.RWMutex
	index    *world.Index
	shared   sharedMaps
	versions map[world.Kind]string
	// outages is replaced, never changed, as containers share it.
	outages world.Outages
}

// NewCache returns an empty cache. notify hears of each container that changes, and must not call the cache.
func NewCache(options *world.Options, notify func(world.Owner, Urgency)) *Cache {
	return &Cache{options: options, notify: notify, index: world.NewIndex(), versions: map[world.Kind]string{}, outages: world.Outages{}}
}

// Put records that an object was added or changed. The cache takes the object over, as it does in Replace.
func (c *Cache) Put(obj world.Object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.swap(world.KeyOf(obj), obj)
	c.versions[world.KindOf(obj)] = obj.GetResourceVersion()
}

// Delete records that an object was deleted, at the object's version.
func (c *Cache) Delete(obj world.Object) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.swap(world.KeyOf(obj), nil)
	c.versions[world.KindOf(obj)] = obj.GetResourceVersion()
}

// Replace records all objects of a kind as they were at a version.
func (c *Cache) Replace(kind world.Kind, objects []world.Object, version string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	gone := map[world.Key]struct{}{}
	for obj := range c.index.All(kind) {
		gone[world.KeyOf(obj)] = struct{}{}
	}
	for _, obj := range objects {
		key := world.KeyOf(obj)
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
func (c *Cache) Advance(kind world.Kind, version string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.versions[kind] = version
}

// setOutage records why an optional kind cannot be read, or with "" that it can. It returns the earlier state.
func (c *Cache) setOutage(kind world.Kind, outage world.Outage) world.Outage {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before := c.outages[kind]
	c.outages = maps.Clone(c.outages)
	if c.outages[kind] = outage; outage == "" {
		delete(c.outages, kind)
	}
	return before
}

// get returns a cached object, or nil.
func (c *Cache) get(key world.Key) world.Object {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.index.Get(key)
}

// swap puts obj, or nothing, in a key's place, and notifies the containers that were and are concerned.
func (c *Cache) swap(key world.Key, obj world.Object) {
	old := c.index.Get(key)
	before := c.index.Root(old)
	if obj == nil {
		c.index.Delete(key)
	} else {
		c.shared.take(obj)
		c.index.Put(obj)
	}
	c.shared.release(old)
	after := c.index.Root(obj)

	urgency := urgencyOf(old, obj)
	c.tell(before, urgency)
	c.tell(after, urgency)
	if key.Kind == world.KindTemplate || key.Kind == world.KindClusterTemplate {
		for waiting := range c.index.Unstarted(key.Namespace) {
			c.tell(c.index.Root(waiting), Routine)
		}
	}
	if before == nil && after == nil && (old == nil || obj == nil) {
		for stack := range c.index.Claimants(key) {
			c.tell(c.index.Root(stack), Changed)
		}
	}
}

func (c *Cache) tell(set world.Object, urgency Urgency) {
	if set != nil && c.options.Manages(set) {
		c.notify(world.OwnerOf(set), urgency)
	}
}

// Owners returns the StackSets that the controller manages.
func (c *Cache) Owners() []world.Owner {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return managedOwners(c.index, c.options)
}

// Container returns a StackSet's container, or ErrGone, or ErrBehind.
func (c *Cache) Container(owner world.Owner, barrier *Barrier) (*world.Container, error) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	container, err := assemble(c.index, owner, c.options, c.outages)
	if err == nil && !barrier.passedBy(c.index, c.versions, c.outages) {
		return nil, ErrBehind
	}
	return container, err
}
