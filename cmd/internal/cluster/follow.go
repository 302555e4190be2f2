package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/view"
)

const (
	// readPause gathers a burst of changes into one read.
	readPause = 100 * time.Millisecond
	// podPause is added to readPause for each pod that was read, as large groups change often and are costly to list.
	podPause = time.Millisecond
	// retryPause follows a failed read, and the end of a watch.
	retryPause = time.Second
)

// Follow visits an application that was just read, and then each later state of it, until visit
// is done or fails or the context ends. It retries while the API server is unreachable.
//
// Watches only trigger reads, and their objects are never used. So a visited state is never older than an earlier
// edit, and a user who may not watch still gets a read each second.
func (c *Client) Follow(ctx context.Context, first *view.App, visit func(*view.App) (done bool, err error)) error {
	if done, err := visit(first); done || err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	name := first.Set.Name
	parts := metav1.ListOptions{LabelSelector: partsOf(name)}

	changed := make(signal, 1)
	go changed.watch(ctx, c.stackSets(c.namespace), named(name))
	go changed.watch(ctx, c.stacks(c.namespace), parts)
	go changed.poll(ctx, first)
	// Experiments and pods are watched only after a read of them has succeeded. If the user may not read them, the
	// watch would be refused, and each refusal triggers a needless read.
	watchExperiments := sync.OnceFunc(func() { go changed.watch(ctx, c.experiments(), parts) })
	watchPods := sync.OnceFunc(func() { go changed.watch(ctx, c.pods(), parts) })

	for {
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
		a, err := c.Get(ctx, name)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isGone(first, a, err):
			return failure.New(failure.Superseded, "StackSet %s was deleted", name)
		case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return err
		case err != nil:
			c.warn(fmt.Sprintf("%v. Trying again", err))
			changed.raise()
			pause(ctx, retryPause)
			continue
		case len(a.Experiments.Items) > 0:
			watchExperiments()
		}
		if a.Pods.Listed || a.Troubles != nil {
			watchPods()
		}
		if done, err := visit(a); done || err != nil {
			return err
		}
		pause(ctx, readPause+podPause*time.Duration(len(a.Pods.Items)))
	}
}

func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
}

// isGone reports whether a later read of an application has found none, or another of its name.
func isGone(first, later *view.App, err error) bool {
	_, missing := errors.AsType[*failure.Error](err)
	return missing || err == nil && later.Set.UID != first.Set.UID
}

// signal remembers that something has happened, but not how often.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// watch raises the signal for each event. It also raises it after each attempt to start a watch, because the objects
// may have changed while none was open.
func (s signal) watch(ctx context.Context, resource dynamic.ResourceInterface, options metav1.ListOptions) {
	for ctx.Err() == nil {
		watcher, err := resource.Watch(ctx, options)
		s.raise()
		if err == nil {
			for range watcher.ResultChan() {
				s.raise()
			}
			watcher.Stop()
		}
		pause(ctx, retryPause)
	}
}

// poll raises the signal each second for an application whose referenced
// workload is read. What goes with that is of too many kinds to watch.
func (s signal) poll(ctx context.Context, a *view.App) {
	for a.Referent != nil && ctx.Err() == nil {
		pause(ctx, retryPause)
		s.raise()
	}
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
