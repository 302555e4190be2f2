package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/stackshift-io/stackshift/controller"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// election runs the loop while this process holds the Lease. The loop reads nothing
// before that, so its first view has all that the previous leader wrote.
type election struct {
	connection   *rest.Config
	settings     *settings
	ownNamespace string
	loop         *controller.Controller
	log          *logrus.Logger

	leading atomic.Bool
	// leaseError is the result of the latest call about the Lease, and nil before the first.
	leaseError atomic.Pointer[error]
}

// leaseName returns a name that differs between controllers which manage different StackSets.
func leaseName(controllerID, namespace string) string {
	if controllerID == "" && namespace == "" {
		return "stackset-controller"
	}
	shard := sha256.Sum256([]byte(namespace + "/" + controllerID))
	return fmt.Sprintf("stackset-controller-%x", shard[:5])
}

func (e *election) lock() (*resourcelock.LeaseLock, error) {
	connection := rest.CopyConfig(e.connection)
	connection.Timeout = renewDeadline / 2
	client, err := coordinationv1.NewForConfig(connection)
	if err != nil {
		return nil, fmt.Errorf("making a client for leases: %w", err)
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("naming this replica: %w", err)
	}
	s := e.settings
	return &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(s.leaderNamespace, e.ownNamespace),
			Name:      leaseName(s.options.ControllerID, s.namespace),
		},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
	}, nil
}

// run waits for the Lease, and then runs the loop. It fails if the Lease is lost:
// the process must end, as its view and barriers no longer hold.
func (e *election) run(ctx context.Context) error {
	lock, err := e.lock()
	if err != nil {
		return err
	}
	work, stop := context.WithCancel(ctx)
	defer stop()
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          &observedLock{Interface: lock, election: e, stopLeading: stop},
		LeaseDuration: leaseDuration,
		RenewDeadline: renewDeadline,
		RetryPeriod:   retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { won <- term },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("setting up the election: %w", err)
	}
	// The Lease is renewed until the last write has ended, whatever the signal says.
	campaign, resign := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		elector.Run(campaign)
	}()
	defer func() {
		resign()
		<-ended
		if ctx.Err() != nil {
			e.release(context.WithoutCancel(ctx), lock)
		}
	}()

	select {
	case <-ctx.Done():
		return nil
	case term := <-won:
		e.leading.Store(true)
		e.log.WithField("lease", lock.Describe()).Info("Leading")
		defer context.AfterFunc(term, stop)()
		if err := e.loop.Run(work); err != nil || ctx.Err() != nil {
			return err
		}
		return errors.New("lost the Lease " + lock.Describe())
	}
}

// release spares the standby the wait for the Lease to expire. client-go's own release
// also runs when a renewal has failed, while the loop may still be writing.
func (e *election) release(ctx context.Context, lock *resourcelock.LeaseLock) {
	record, _, err := lock.Get(ctx)
	if err == nil && record.HolderIdentity == lock.Identity() {
		record.HolderIdentity = ""
		record.LeaseDurationSeconds = 1
		err = lock.Update(ctx, *record)
	}
	if err != nil {
		e.log.WithError(err).Warn("Cannot release the Lease; it will expire")
	}
}

// ready counts a standby as ready, or a rolling update would wait for it for ever. One that
// cannot use the Lease is not: all replicas would look healthy while none works.
func (e *election) ready() error {
	if e.leading.Load() {
		return e.loop.Ready()
	}
	if err := e.leaseError.Load(); err != nil {
		return *err
	}
	return errors.New("the Lease has not been read yet")
}

// observedLock tells the election what client-go's elector learns and keeps to itself.
type observedLock struct {
	resourcelock.Interface
	election    *election
	stopLeading func()
}

// Get ends the term on seeing another holder. The elector would go on until renewDeadline, with both replicas writing.
func (l *observedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && l.election.leading.Load() && record.HolderIdentity != l.Identity() {
		l.stopLeading()
	}
	// For a Lease that is missing or free, the write that follows decides.
	free := apierrors.IsNotFound(err) || (err == nil && record.HolderIdentity == "")
	if !free {
		l.recordResult(err)
	}
	return record, raw, err
}

func (l *observedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Create(ctx, record)
	l.recordResult(err)
	return err
}

func (l *observedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Update(ctx, record)
	l.recordResult(err)
	return err
}

// recordResult keeps the result of a call for the readiness probe. A lost race for the Lease is no fault.
func (l *observedLock) recordResult(err error) {
	var fault error
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		fault = fmt.Errorf("using the Lease %s: %w", l.Describe(), err)
	}
	l.election.leaseError.Store(&fault)
}
