package scenarios

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"testing"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

// shared is the cluster of every scenario that brings no other.
var shared *sandbox.Cluster

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	// Scenarios mostly wait, so the number of cores is the wrong default.
	if err := flag.Set("test.parallel", "4"); err != nil {
		return err
	}
	sandbox.LogTo(io.Discard)
	ctx := context.Background()
	options := sandbox.Options{Progress: os.Stderr, EditCRDs: sandbox.WithIstioCRD(ctx)}
	// TestOnARealNode runs this binary again, in namespaces where it starts a cluster of its own.
	if userns.IsChild() {
		m.Run()
		return nil
	}
	// TestThroughTraefik runs this binary again, in a network namespace.
	if netns.IsChild() {
		if err := netns.Enter(nodes.PodRange); err != nil {
			return err
		}
		options.EditCRDs = withGatewayCRDs(ctx, gateway.Resources...)
	}
	if shared, err = sandbox.Start(ctx, options); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shared.Close()) }()

	// Built here, so that no scenario's patience is spent on the compiler.
	if _, err := shared.Build(ctx, "stackset-controller"); err != nil {
		return err
	}
	m.Run()
	return nil
}
