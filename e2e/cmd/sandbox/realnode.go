package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

//go:embed my-app.yaml
var realNodeExample []byte

// rerunWithRealNode is rerunInNamespace for a sandbox whose pods are containers. images are archives for its node.
func rerunWithRealNode(ctx context.Context, args, images []string) error {
	if err := userns.Check(ctx); err != nil {
		return fmt.Errorf("--real-node needs root on Linux: %w", err)
	}
	for _, program := range binaries.RealNode {
		if _, err := program.Install(ctx, os.Stdout); err != nil {
			return err
		}
	}
	ports, err := openHostPorts()
	if err != nil {
		return err
	}
	fmt.Println("Building the real node's images")
	err = sandbox.RunWithRealNode(ctx, sandbox.Rerun{
		Args: args, Commands: []string{"stackset-controller"}, Images: images, Files: ports, Output: os.Stdout,
	})
	select {
	case <-ctx.Done():
		return nil // The user has ended it.
	default:
		return err
	}
}
