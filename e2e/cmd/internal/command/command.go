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

// Setup chooses the cluster and its daemon.
type Setup struct {
	Cluster sandbox.Options
	// Daemon is asked once the cluster is up, so it can start what the daemon's flags name.
	Daemon func(context.Context, *sandbox.Cluster) (sandbox.DaemonOptions, error)
}

// Main is Run on the default cluster, as a whole program.
func Main(options sandbox.DaemonOptions, body Body) {
	setup := Setup{
		Daemon: func(context.Context, *sandbox.Cluster) (sandbox.DaemonOptions, error) { return options, nil },
	}
	UntilInterrupted(func(ctx context.Context) error { return Run(ctx, setup, body) })
}

// UntilInterrupted runs a program with a context that the user can end. On any error it exits with status 1.
func UntilInterrupted(program func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// go run does not pass signals on, so its end has to count as one.
	parent := os.Getppid()
	go wait.UntilWithContext(ctx, func(context.Context) {
		if os.Getppid() != parent {
			stop()
		}
	}, time.Second)

	err := program(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// Run starts a sandbox and a daemon, runs body and cleans up.
func Run(ctx context.Context, setup Setup, body Body) (err error) {
	sandbox.LogTo(io.Discard)
	fmt.Println("Starting etcd, kube-apiserver, kube-controller-manager and Skipper")
	setup.Cluster.Progress = os.Stdout
	cluster, err := sandbox.Start(ctx, setup.Cluster)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	options, err := setup.Daemon(ctx, cluster)
	if err != nil {
		return err
	}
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
