// Command kubectl-stackset is the kubectl plugin for StackSets.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // Accept the kubeconfigs that kubectl accepts.

	"github.com/stackshift-io/stackshift/cmd/internal/plugin"
)

// version is set by the linker.
var version string

func main() {
	if info, built := debug.ReadBuildInfo(); version == "" && built {
		version = info.Main.Version
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	code := plugin.Run(ctx, version, os.Args, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
