package snapshot

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/stackshift-io/stackshift/core/model"
)

// Barrier holds the writes for one StackSet that a view must show before it is planned from.
// A plan made without them could take a segment to be where it no longer is.
// It fails closed: nothing in it expires, and a version that cannot be compared is never reached.
type Barrier struct {
	// lastWrite is when the latest write ended. It is all that the listed source needs.
	lastWrite time.Time
	// versions has, for each kind, the resource version that a cache must have reached.
	versions map[model.Kind]string
	// deleted has the UIDs that must be gone from a cache, as a deletion returns no version.
	deleted map[model.Key]types.UID
}

// Touch records that a write has ended, whatever came of it.
func (b *Barrier) Touch(at time.Time) { b.lastWrite = at }

// Require raises the barrier to an object's version.
func (b *Barrier) Require(obj model.Object) {
	kind, version := model.KindOf(obj), obj.GetResourceVersion()
	if b.versions == nil {
		b.versions = map[model.Kind]string{}
	}
	if required, ok := b.versions[kind]; !ok || !reached(required, version) {
		b.versions[kind] = version
	}
}

// RequireGone holds the barrier until an object is gone or being deleted.
func (b *Barrier) RequireGone(obj model.Object) {
	if b.deleted == nil {
		b.deleted = map[model.Key]types.UID{}
	}
	b.deleted[model.KeyOf(obj)] = obj.GetUID()
}

// reached reports whether a resource version is the required one or a later one.
func reached(version, required string) bool {
	order, err := resourceversion.CompareResourceVersion(version, required)
	return err == nil && order >= 0
}

// passedBy reports whether a cache shows all the writes. If so they are forgotten, as a cache only moves forward.
func (b *Barrier) passedBy(index *model.Index, versions map[model.Kind]string, outages model.Outages) bool {
	for kind, required := range b.versions {
		// A kind that cannot be read is not planned from.
		if _, unreadable := outages[kind]; !unreadable && !reached(versions[kind], required) {
			return false
		}
	}
	for key, uid := range b.deleted {
		if obj := index.Get(key); obj != nil && obj.GetUID() == uid && obj.GetDeletionTimestamp() == nil {
			return false
		}
	}
	b.forget()
	return true
}

// forget drops what a view is known to show.
func (b *Barrier) forget() {
	b.versions = nil
	b.deleted = nil
}
