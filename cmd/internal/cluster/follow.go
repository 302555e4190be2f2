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

	"github.com/stackshift-io/stackshift/cmd/internal/app"
)

const (
	// readPause gathers a burst of changes into one read.
	readPause = 100 * time.Millisecond
	// podPause is added for each pod that was read, as large groups change often and are dear to list.
	podPause = time.Millisecond
	// retryPause follows a failed read, and the end of a watch.
	retryPause = time.Second
)

// Follow visits an application that was just read, and then each later state of it, until visit
// is done or fails or the context ends. It outlasts an API server that is away for a while.
//
// Watches only say when to read again. So no state is older than an edit that came before it,
// and a user without the right to watch is served by a read each second.
func (c *Client) Follow(ctx context.Context, first *app.App, visit func(*app.App) (done bool, err error)) error {
	if done, err := visit(first); done || err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	name, changed := first.Set.Name, make(signal, 1)
	go changed.watch(ctx, c.stackSets(c.namespace), metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	go changed.watch(ctx, c.stacks(c.namespace), metav1.ListOptions{LabelSelector: partsOf(name)})
	// Only once some have been read: a watch that is refused turns into a read each second.
	watchExperiments := sync.OnceFunc(func() { go changed.watch(ctx, c.experiments(), metav1.ListOptions{LabelSelector: partsOf(name)}) })
	watchPods := sync.OnceFunc(func() { go changed.watch(ctx, c.pods(), metav1.ListOptions{LabelSelector: membersOf(name)}) })

	for {
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
		a, err := c.Get(ctx, name)
		_, missing := errors.AsType[*app.Error](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case missing, err == nil && a.Set.UID != first.Set.UID:
			return app.Fail(app.Superseded, "StackSet %s was deleted", name)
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
		if a.Pods.Listed {
			watchPods()
		}
		if done, err := visit(a); done || err != nil {
			return err
		}
		pause(ctx, readPause+podPause*time.Duration(len(a.Pods.Items)))
	}
}

// signal remembers that something has happened, but not how often.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// watch raises the signal for each event, and after each attempt to watch, for what came before it.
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

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
