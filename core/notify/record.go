// Package notify keeps the record of what a StackSet's receivers have yet to be told.
//
// A notification is stored in the same write as what it tells of, with the names of the receivers that want it
// then. Nothing is sent here: Deliveries lists what is due from a stored record, and receipts come back in a later
// container. So a crash loses nothing, and a receiver that is added later is owed nothing old.
package notify

import (
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// MaxPending bounds the record, and with that the status.
const MaxPending = 20

// Record changes a copy of a StackSet's stored record.
type Record struct {
	scope    *change.Scope
	set      *v1.StackSet
	audience audience
	status   v1.NotificationStatus
}

// Open returns the record of a container, less what its receipts have settled and what removed receivers were owed.
func Open(scope *change.Scope) *Record {
	c := scope.Container
	r := &Record{scope: scope, set: c.StackSet, audience: audienceOf(c.StackSet, c.Receivers)}
	if stored := storedIn(r.set); stored != nil {
		stored.DeepCopyInto(&r.status)
		r.forgetRemoved()
		for i := range c.Receipts {
			r.settle(&c.Receipts[i])
		}
		r.sweep()
	}
	return r
}

// storedIn returns a StackSet's record. It is nil if there is none, or only one that came from a backup.
func storedIn(set *v1.StackSet) *v1.NotificationStatus {
	if stored := set.Status.Notifications; stored != nil && stored.UID == set.UID {
		return stored
	}
	return nil
}

// Status returns the record to store. It is nil until there is something to tell, and while there is nobody to tell.
func (r *Record) Status() *v1.NotificationStatus {
	if len(r.audience) == 0 || r.status.Sequence == 0 && !r.status.Stall.Owed {
		return nil
	}
	r.status.UID = r.set.UID
	return &r.status
}

// Add numbers and dates a notification, and owes it to the receivers that want its occasion, if there are any.
func (r *Record) Add(n v1.Notification) {
	n.To = r.audience.wanting(n.Occasion)
	if n.To == nil {
		return
	}
	r.status.Sequence++
	n.Sequence, n.Time, n.Message = r.status.Sequence, *r.scope.Clock.Stored(), change.Plain(n.Message)
	if stack := r.scope.Container.FindStack(n.Stack); stack != nil {
		n.Version = model.VersionOf(r.set.Name, stack)
	} else if n.Stack != "" {
		n.Version = strings.TrimPrefix(n.Stack, r.set.Name+"-")
	}
	r.status.Pending = append(r.status.Pending, n)
	for len(r.status.Pending) > MaxPending {
		r.dropOne()
	}
}

// dropOne takes the oldest notification from the receiver that is owed
// the most, so that one which is down for long costs the others nothing.
func (r *Record) dropOne() {
	var slowest string
	most, owed := 0, map[string]int{}
	for i := range r.status.Pending {
		for _, name := range r.status.Pending[i].To {
			if owed[name]++; owed[name] > most {
				slowest, most = name, owed[name]
			}
		}
	}
	strike(firstFor(&r.status, slowest), slowest)
	r.receiver(slowest).Dropped++
	r.sweep()
}

func (r *Record) forgetRemoved() {
	removed := func(name string) bool { return !r.audience.has(name) }
	for i := range r.status.Pending {
		n := &r.status.Pending[i]
		n.To = slices.DeleteFunc(n.To, removed)
	}
	r.status.Receivers = slices.DeleteFunc(r.status.Receivers, func(s v1.ReceiverStatus) bool { return removed(s.Name) })
}

// sweep removes the notifications that are owed to nobody, and the entries of receivers that say nothing.
func (r *Record) sweep() {
	r.status.Pending = slices.DeleteFunc(r.status.Pending, func(n v1.Notification) bool { return len(n.To) == 0 })
	r.status.Receivers = slices.DeleteFunc(r.status.Receivers, func(s v1.ReceiverStatus) bool {
		return s == v1.ReceiverStatus{Name: s.Name}
	})
}

// receiver returns a receiver's entry, making one if need be. The pointer is good until the entries next change.
func (r *Record) receiver(name string) *v1.ReceiverStatus {
	if entryOf(&r.status, name) == nil {
		r.status.Receivers = append(r.status.Receivers, v1.ReceiverStatus{Name: name})
		slices.SortFunc(r.status.Receivers, func(a, b v1.ReceiverStatus) int { return strings.Compare(a.Name, b.Name) })
	}
	return entryOf(&r.status, name)
}

// entryOf returns nil if a record has no entry for the receiver.
func entryOf(status *v1.NotificationStatus, name string) *v1.ReceiverStatus {
	if at := slices.IndexFunc(status.Receivers, func(s v1.ReceiverStatus) bool { return s.Name == name }); at >= 0 {
		return &status.Receivers[at]
	}
	return nil
}

// firstFor returns the oldest notification that a receiver is owed, or nil.
func firstFor(status *v1.NotificationStatus, name string) *v1.Notification {
	for i := range status.Pending {
		if n := &status.Pending[i]; slices.Contains(n.To, name) {
			return n
		}
	}
	return nil
}

func strike(n *v1.Notification, name string) {
	n.To = slices.DeleteFunc(n.To, func(other string) bool { return other == name })
}
