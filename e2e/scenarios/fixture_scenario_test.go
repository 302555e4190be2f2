package scenarios

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 90 * time.Second

// scenario is a namespace, with the daemon that manages it.
//
// Methods that read take the t to fail, so that they work inside eventually.
type scenario struct {
	t         *testing.T
	cluster   *sandbox.Cluster
	namespace string
	// daemon is the first of daemons.
	daemon  *daemon.Daemon
	daemons []*daemon.Daemon
	history *history.Recorder
	// front takes the requests. It is the cluster's Skipper unless the scenario has a gateway.
	front front
	// grpc makes those requests gRPC calls.
	grpc bool
	// checker is for scenarios whose daemon has flags that the invariants depend on.
	checker invariants.Options
	// rests holds, in order, revisions of the cluster at which the daemon has shown that it has nothing to write.
	rests []int64
}

// newScenario returns a parallel scenario on the shared cluster, with a
// running daemon that got the given flags.
func newScenario(t *testing.T, flags ...string) *scenario {
	t.Helper()
	t.Parallel()
	s := newNamespace(t, shared)
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Args: flags}))
	return s
}

// newCluster starts a cluster for a test that would disturb the shared one.
func newCluster(t *testing.T, options sandbox.Options) *sandbox.Cluster {
	t.Helper()
	// An API server's start takes more CPU than any other wait.
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	defer cancel()
	cluster, err := sandbox.Start(ctx, options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	return cluster
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// newNamespace returns a scenario that has no daemon yet.
func newNamespace(t *testing.T, cluster *sandbox.Cluster) *scenario {
	t.Helper()
	name := notInNames.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "")
	return newNamespaceAs(t, cluster, metav1.ObjectMeta{GenerateName: name[:min(len(name), 24)] + "-"})
}

// newNamespaceAs is newNamespace for a test that chooses the name.
func newNamespaceAs(t *testing.T, cluster *sandbox.Cluster, name metav1.ObjectMeta) *scenario {
	t.Helper()
	namespace, err := cluster.Kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: name},
		metav1.CreateOptions{})
	require.NoError(t, err)
	s := &scenario{
		t:         t,
		cluster:   cluster,
		front:     cluster.Router,
		namespace: namespace.Name,
		history:   cluster.Record(namespace.Name),
	}
	// A change is timed when etcd's watch delivers it, a little after it happened.
	s.checker.DrainSlack = 100 * time.Millisecond
	t.Cleanup(s.finish)
	return s
}

// newDaemon prepares a daemon whose writes are held to the invariants.
func (s *scenario) newDaemon(options sandbox.DaemonOptions) *daemon.Daemon {
	s.t.Helper()
	if options.Binary == "" {
		options.Binary = binary(s.t)
	}
	d, err := s.cluster.NewDaemon(patiently(s.t), options)
	require.NoError(s.t, err)
	s.daemons = append(s.daemons, d)
	s.daemon = s.daemons[0]
	return d
}

func (s *scenario) start(d *daemon.Daemon) {
	s.t.Helper()
	require.NoError(s.t, d.Start(patiently(s.t)))
}

func (s *scenario) finish() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.t.Context()), patience)
	defer cancel()
	for _, d := range s.daemons {
		if d.Running() {
			assert.NoError(s.t, d.Stop(ctx), "the daemon's exit on SIGTERM")
		}
	}
	s.checkInvariants(ctx)
	s.history.Close()
	for _, d := range s.daemons {
		d.Close()
		if s.t.Failed() {
			s.t.Logf("The daemon's last writes:\n%s\nIts last log lines:\n%s", last(40, d.API.Writes()),
				last(40, strings.Split(d.Log(), "\n")))
		}
	}
	assert.NoError(s.t, s.cluster.Kube.CoreV1().Namespaces().Delete(ctx, s.namespace, metav1.DeleteOptions{}))
}

// eventually repeats check until it passes.
func (s *scenario) eventually(check func(t *assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, patience, 100*time.Millisecond)
}

// awaitPasses lets every running daemon look at the whole world n more times.
func (s *scenario) awaitPasses(n int) {
	s.t.Helper()
	err := errors.New("no daemon is running")
	for _, d := range s.daemons {
		if d.Running() {
			err = d.AwaitPasses(patiently(s.t), n)
			require.NoError(s.t, err)
		}
	}
	require.NoError(s.t, err)
}

func patiently(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// binary returns the path of the daemon's program.
func binary(t *testing.T) string {
	t.Helper()
	path, err := shared.Build(t.Context(), "stackset-controller")
	require.NoError(t, err)
	return path
}
