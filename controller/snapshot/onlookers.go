package snapshot

import (
	"reflect"
	"slices"
	"sync"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// wakeOnlookers wakes the containers that a change bears on although the object is not theirs.
// Either state of the object may be nil. Its present root has been woken already.
func (c *Cache) wakeOnlookers(key model.Key, old, obj, root model.Object) {
	for owner := range c.index.NamesakesOf(key) {
		if owner != root && model.IsRoot(owner) {
			c.wake(owner, Changed)
		}
	}
	for _, state := range [...]model.Object{old, obj} {
		if state != nil {
			// A template may have a thousand onlookers, which must not get ahead of other work.
			c.interests.each(c.index.InterestsIn(state), func(owner model.Owner) { c.notify(owner, Routine) })
		}
	}
	for host := range c.index.TakeContested() {
		for route := range c.index.OnHost(host) {
			c.wake(c.index.Root(route), Routine)
		}
	}
	if key.Kind == model.KindStackSet && old != nil {
		c.wakeStandIns(old)
	}
}

// wakeStandIns sees to the loans that a StackSet may have abandoned, by going or by referring to another workload.
func (c *Cache) wakeStandIns(old model.Object) {
	if set, readable := old.(*v1.StackSet); readable {
		c.wake(c.index.StandIn(model.ReferenceOf(set)), Changed)
		return
	}
	for standIn := range c.index.StandIns() {
		c.wake(standIn, Changed)
	}
}

// sameButForVersion reports whether a change has touched nothing that is kept of an object, as with most foreign ones.
func sameButForVersion(old, obj model.Object) bool {
	if old == nil || obj == nil {
		return false
	}
	earlier, _ := old.DeepCopyObject().(model.Object)
	earlier.SetResourceVersion(obj.GetResourceVersion())
	return reflect.DeepEqual(earlier, obj)
}

// interests holds those of each container's latest view. The zero value has none.
type interests struct {
	mutex   sync.Mutex
	byOwner map[model.Owner][]model.Interest
	holders map[model.Interest]map[model.Owner]struct{}
}

func (in *interests) set(owner model.Owner, next []model.Interest) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if slices.Equal(in.byOwner[owner], next) {
		return
	}
	for _, interest := range in.byOwner[owner] {
		if delete(in.holders[interest], owner); len(in.holders[interest]) == 0 {
			delete(in.holders, interest)
		}
	}
	if len(next) == 0 {
		delete(in.byOwner, owner)
		return
	}
	if in.byOwner == nil {
		in.byOwner, in.holders = map[model.Owner][]model.Interest{}, map[model.Interest]map[model.Owner]struct{}{}
	}
	in.byOwner[owner] = next
	for _, interest := range next {
		if in.holders[interest] == nil {
			in.holders[interest] = map[model.Owner]struct{}{}
		}
		in.holders[interest][owner] = struct{}{}
	}
}

// each visits the holders of some interests.
func (in *interests) each(answered []model.Interest, visit func(model.Owner)) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for _, interest := range answered {
		for owner := range in.holders[interest] {
			visit(owner)
		}
	}
}
