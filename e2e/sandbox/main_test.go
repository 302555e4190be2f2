package sandbox_test

import (
	"context"
	"io"
	"log"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

var cluster *sandbox.Cluster

func TestMain(m *testing.M) {
	sandbox.LogTo(io.Discard)
	var err error
	cluster, err = sandbox.Start(context.Background(), sandbox.Options{
		Progress: os.Stderr,
		EditCRDs: func(crds sandbox.CRDs) (sandbox.CRDs, error) {
			return crds, sandbox.RemoveField(crds, "StackSet", "spec", "minReadyPercent")
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := cluster.Close(); err != nil {
		log.Fatal(err)
	}
}

func newNamespace(t *testing.T) string {
	t.Helper()
	namespace, err := cluster.Kube.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	return namespace.Name
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 2*time.Minute, 50*time.Millisecond)
}
