// Command binaries fills the cache of Kubernetes programs and prints their
// paths, so that a first build from source does not count against a test's
// timeout.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
)

func main() {
	paths, err := binaries.Find(context.Background(), os.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, "binaries:", err)
		os.Exit(1)
	}
	fmt.Println(paths.APIServer)
	fmt.Println(paths.ControllerManager)
}
