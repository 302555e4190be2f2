// Package snapshot holds the controller's view of the cluster, and hands out containers from it.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/model"
)

// Source is a view of the whole world.
type Source interface {
	// Tick brings the view up to date, and returns the StackSets and
	// free-standing experiments that the controller manages.
	Tick(ctx context.Context) ([]model.Owner, error)
	// Container returns a StackSet's container from a view that holds all writes in the barrier.
	// It fails with ErrGone, with ErrBehind, or with the error that keeps some kind from being read.
	Container(owner model.Owner, barrier *Barrier) (*model.Container, error)
	// Stuck fails if reading has made no progress for longer than any request may take.
	Stuck() error
}

var (
	// ErrGone means that the StackSet was deleted, or given to another controller.
	ErrGone = errors.New("the StackSet is no longer managed")
	// ErrBehind means that the view lacks one of the controller's own writes.
	ErrBehind = errors.New("the view is behind the controller's own writes")

	errNotRead = errors.New("the cluster has not been read yet")
)

// Reader is the reading half of the API server.
type Reader interface {
	List(ctx context.Context, kind model.Kind, namespace string, visit func(model.Object)) (version string, err error)
	Version(ctx context.Context, kind model.Kind, namespace string) (string, error)
	Watch(ctx context.Context, kind model.Kind, namespace string, options metav1.ListOptions) (watch.Interface, error)
}

// Scope is the part of the world that a source reads.
type Scope struct {
	Reader  Reader
	Options *model.Options
	Kinds   []model.Kind
	// Namespace is empty for all.
	Namespace string
	Now       func() time.Time
	Log       logrus.FieldLogger
}

// managedOwners returns the owners that belong to this controller, in no order.
func managedOwners(index *model.Index, options *model.Options) (owners []model.Owner) {
	for _, roots := range [...]iter.Seq[model.Object]{
		index.All(model.KindStackSet), index.All(model.KindExperiment), index.StandIns(),
	} {
		for root := range roots {
			if model.IsRoot(root) && options.Manages(root) {
				owners = append(owners, model.OwnerOf(root))
			}
		}
	}
	return owners
}

// inListOrder sorts owners by namespace and name.
func inListOrder(owners []model.Owner, index *model.Index) []model.Owner {
	slices.SortFunc(owners, func(a, b model.Owner) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(index.Owner(a).GetName(), index.Owner(b).GetName()))
	})
	return owners
}

// containerOf returns an owner's container, or ErrGone.
func containerOf(
	index *model.Index, owner model.Owner, options *model.Options, outages model.Outages,
) (*model.Container, error) {
	c := assemble.Container(index, owner)
	if c == nil || !options.Manages(c.Owner) {
		return nil, ErrGone
	}
	c.Options = options
	c.Outages = outages
	return c, nil
}
