package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Fleet follows all applications of a namespace or a cluster, with one watch for StackSets and one for Stacks.
type Fleet struct {
	// mutex guards all fields, those of the two mirrors included.
	mutex  sync.Mutex
	sets   mirror[*v1.StackSet]
	stacks mirror[*v1.Stack]
	// summaries lacks the applications that have changed since they were last asked for.
	summaries map[types.NamespacedName]*view.Summary
	// awaited holds a channel to close at the next change of an application, or under AnyApp of any.
	awaited map[types.NamespacedName]chan struct{}
}

// AnyApp stands for all applications of a Fleet.
var AnyApp types.NamespacedName

// FollowFleet follows a namespace or, if that is empty, all, until the context ends.
func (c *Client) FollowFleet(ctx context.Context, namespace string) *Fleet {
	f := newFleet(c)
	go f.sets.run(ctx, c.stackSets(namespace), "")
	go f.stacks.run(ctx, c.stacks(namespace), v1.LabelStackSet)
	return f
}

func newFleet(c *Client) *Fleet {
	f := &Fleet{summaries: map[types.NamespacedName]*view.Summary{}, awaited: map[types.NamespacedName]chan struct{}{}}
	f.sets = newMirror(f, func(object *unstructured.Unstructured) (*v1.StackSet, types.NamespacedName) {
		set := c.decodeStackSet(object)
		return set, keyOf(set)
	})
	f.stacks = newMirror(f, func(object *unstructured.Unstructured) (*v1.Stack, types.NamespacedName) {
		stack := c.decodeStack(object)
		return stack, setOf(stack)
	})
	return f
}

// Summaries returns the applications in no order, which callers must not change, and whether they have been
// read at all. An error means that they are as old as the last connection.
func (f *Fleet) Summaries() (summaries []*view.Summary, read bool, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	err = cmp.Or(f.sets.err, f.stacks.err)
	if !f.sets.read || !f.stacks.read {
		return nil, false, err
	}
	for app, sets := range f.sets.byApp {
		if f.summaries[app] == nil {
			stacks := slices.Collect(maps.Values(f.stacks.byApp[app]))
			f.summaries[app] = new(view.New(sets[app], stacks).Summary())
		}
		summaries = append(summaries, f.summaries[app])
	}
	return summaries, true, err
}

// Changed returns a channel that is closed at the next change of an application, or of the connection.
func (f *Fleet) Changed(app types.NamespacedName) <-chan struct{} {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.awaited[app] == nil {
		f.awaited[app] = make(chan struct{})
	}
	return f.awaited[app]
}

// touch notes a change of an application. The caller holds the mutex.
func (f *Fleet) touch(app types.NamespacedName) {
	delete(f.summaries, app)
	for _, key := range [...]types.NamespacedName{app, AnyApp} {
		if changed := f.awaited[key]; changed != nil {
			close(changed)
			delete(f.awaited, key)
		}
	}
}

// touchAll notes a change of the connection. The caller holds the mutex.
func (f *Fleet) touchAll() {
	for app := range f.awaited {
		f.touch(app)
	}
}
