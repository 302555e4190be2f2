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
	if shared, err = sandbox.Start(ctx, sandbox.Options{Progress: os.Stderr}); err != nil {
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
