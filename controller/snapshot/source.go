// Package snapshot holds the controller's view of the cluster, and hands out containers from it.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/builtin"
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

// outage reports whether an error means that an optional kind is not to be had in this cluster, and why.
// Any other error is a failed read, and so is every error about a required kind.
func (s *Scope) outage(kind model.Kind, err error) (model.Outage, bool) {
	if s.Options.Kinds.Info(kind).Flag == "" {
		return "", false
	}
	switch {
	case apierrors.IsNotFound(err):
		return model.NotInstalled, true
	case apierrors.IsForbidden(err):
		return model.Forbidden, true
	}
	return "", false
}

// servesExperiments reports whether a kind is of no use without experiments.
func servesExperiments(kind model.Kind) bool {
	return builtin.Kinds().Info(kind).Needs == model.KindExperiment
}

// logOutage logs that a kind has become unavailable, or available again.
func (s *Scope) logOutage(kind model.Kind, before, now model.Outage) {
	switch {
	case before == now:
	case now == "":
		s.Log.Infof("%s support is on again", kind)
	case (kind == model.KindExperiment || servesExperiments(kind)) && len(s.Options.Endpoints) == 0,
		s.Options.Kinds.Info(kind).OftenAbsent && now == model.NotInstalled:
		// The kind is on by default, and nothing shows that this operator wants it.
		s.Log.Infof("%s support is off, as %s", kind, now)
	default:
		s.Log.Warnf("%s support is off, as %s", kind, now)
	}
}

// managedOwners returns the owners that belong to this controller. They are in the order of a list,
// which is also about the order of their objects in memory.
func managedOwners(index *model.Index, options *model.Options) []model.Owner {
	roots := slices.AppendSeq(slices.Collect(index.All(model.KindStackSet)), index.All(model.KindExperiment))
	roots = slices.DeleteFunc(roots, func(obj model.Object) bool {
		return !model.IsRoot(obj) || !options.Manages(obj)
	})
	slices.SortFunc(roots, func(a, b model.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	owners := make([]model.Owner, len(roots))
	for i, root := range roots {
		owners[i] = model.OwnerOf(root)
	}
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
