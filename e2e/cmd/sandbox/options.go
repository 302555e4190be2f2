package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
)

// tutorialsFlag is off by default in the daemon, and on in the sandbox, as the tutorial needs it.
const tutorialsFlag = "enable-workloadref-support"

type options struct {
	gateway, prometheus, realNode bool
	// images are archives for the real node.
	images     []string
	daemonArgs []string
}

// parseOptions does without package flag, which would refuse the daemon's flags.
func parseOptions(args []string) options {
	var o options
	for _, arg := range args {
		archive, isImage := strings.CutPrefix(arg, "--image=")
		switch {
		case arg == "--gateway":
			o.gateway = true
		case arg == "--prometheus":
			o.prometheus = true
		case arg == "--real-node":
			o.realNode = true
		case isImage:
			o.realNode, o.images = true, append(o.images, archive)
		default:
			o.daemonArgs = append(o.daemonArgs, arg)
		}
	}
	if !hasFlag(args, "--"+tutorialsFlag) && !hasFlag(args, "--no-"+tutorialsFlag) {
		o.daemonArgs = append(o.daemonArgs, "--"+tutorialsFlag)
	}
	return o
}

func hasFlag(args []string, flag string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
}

// installPrograms fetches the optional programs that the options need, unless they are there.
func (o options) installPrograms(ctx context.Context) error {
	if o.gateway {
		if _, err := binaries.Traefik.Install(ctx, os.Stdout); err != nil {
			return err
		}
	}
	if o.prometheus {
		if _, err := binaries.Prometheus.Install(ctx, os.Stdout); err != nil {
			return err
		}
	}
	return nil
}
