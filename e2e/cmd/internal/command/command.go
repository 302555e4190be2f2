// Package command holds what the programs that run a sandbox have in common.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

// Body is a program's work. Its context ends when the user interrupts it.
type Body func(context.Context, *sandbox.Cluster, *daemon.Daemon) error

// Main starts a sandbox and a daemon, runs body and cleans up. On any error
// it exits with status 1.
func Main(options sandbox.DaemonOptions, body Body) {
	if err := run(options, body); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(options sandbox.DaemonOptions, body Body) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// go run does not pass signals on, so its end has to count as one.
	parent := os.Getppid()
	go wait.UntilWithContext(ctx, func(context.Context) {
		if os.Getppid() != parent {
			stop()
		}
	}, time.Second)

	sandbox.LogTo(io.Discard)
	fmt.Println("Starting etcd, kube-apiserver, kube-controller-manager and Skipper")
	cluster, err := sandbox.Start(ctx, sandbox.Options{Progress: os.Stdout})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	fmt.Println("Building and starting stackset-controller")
	controller, err := cluster.NewDaemon(ctx, options)
	if err != nil {
		return err
	}
	defer controller.Close()
	if err := controller.Start(ctx); err != nil {
		return err
	}
	return body(ctx, cluster, controller)
}
