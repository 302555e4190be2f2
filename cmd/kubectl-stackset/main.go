// Command kubectl-stackset is the kubectl plugin for StackSets.
package main

import (
	"os"
	"runtime/debug"
	"time"

	"github.com/stackshift-io/stackshift/cmd/internal/interrupt"
	"github.com/stackshift-io/stackshift/cmd/internal/plugin"
)

// version is set by the linker.
var version string

func main() {
	if info, built := debug.ReadBuildInfo(); version == "" && built {
		version = info.Main.Version
	}
	ctx := interrupt.Context(time.Second, plugin.ExitInterrupted)
	os.Exit(plugin.Run(ctx, version, os.Args, os.Stdout, os.Stderr))
}
