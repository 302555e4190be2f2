// Command stackset-controller is the Stackshift daemon.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/stackshift-io/stackshift/cmd/internal/interrupt"
	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/controller/dryrun"
	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/controller/metrics"
)

// version is set by the linker.
var version string

// buildVersion returns the linker's version, or else the module's, which go install records.
func buildVersion() string {
	if info, built := debug.ReadBuildInfo(); version == "" && built {
		return info.Main.Version
	}
	return version
}

func main() {
	s, err := parseFlags(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "stackset-controller: error: %v\nTry --help.\n", err)
		os.Exit(1)
	}
	endpoints, err := openEndpoints(s.endpointsFile)
	if err != nil {
		fmt.Fprintf(os.Stderr, "stackset-controller: error: --analysis-endpoints:\n%v\n", err)
		os.Exit(1)
	}
	receivers, err := openReceivers(s.receiversFile)
	if err != nil {
		fmt.Fprintf(os.Stderr, "stackset-controller: error: --notification-receivers:\n%v\n", err)
		os.Exit(1)
	}
	s.options.Endpoints = endpoint.Set(endpoints.Current().ByName).Known()
	log := newLogger(s)
	paceCollector()
	// The grace leaves time to give up the lease, and ends before a kubelet's own.
	if err := run(interrupt.Context(25*time.Second, 1), s, endpoints, receivers, log); err != nil {
		log.WithError(err).Fatal("Stopped")
	}
}

// run does a dry run, or else works until the context ends or a part of the daemon fails.
func run(
	ctx context.Context, s *settings, endpoints *endpointsFile, receivers *receiversFile, log *logrus.Logger,
) error {
	connection, ownNamespace, err := connect(s)
	if err != nil {
		return err
	}
	client, err := kube.NewClient(connection)
	if err != nil {
		return err
	}
	config := controller.Config{
		Cluster:         client,
		Options:         &s.options,
		Namespace:       s.namespace,
		Source:          controller.SourceMode(s.source),
		Interval:        s.interval,
		Workers:         s.workers,
		Endpoints:       endpoints.Current().ByName,
		AnalysisWorkers: s.analysisWorkers,
		Receivers:       receivers.Current().ByName,
		DescribeWrite:   dryrun.DiffWrite,
		Metrics:         metrics.New(prometheus.DefaultRegisterer),
		Log:             log,
	}
	routeClientLogs(log, config.Metrics.Errors)
	if s.dryRun {
		return dryrun.Run(ctx, config.Scope(), config.Cluster, config.Receivers.Known(), os.Stdout)
	}

	group, ctx := errgroup.WithContext(ctx)
	config.SendEvent, err = kube.NewEventSender(ctx, connection)
	if err != nil {
		return err
	}
	log.WithFields(logrus.Fields{"version": buildVersion(), "apiserver": connection.Host}).Info("Starting")
	loop := controller.New(config)
	work, ready := loop.Run, loop.Ready
	if s.leaderElect {
		election := &election{connection: connection, settings: s, ownNamespace: ownNamespace, loop: loop, log: log}
		work, ready = election.run, election.ready
	}
	group.Go(func() error { return serve(ctx, s, loop.Alive, ready) })
	group.Go(func() error { return work(ctx) })
	group.Go(func() error {
		endpoints.Watch(ctx, log, config.Metrics.ReloadFailing, func(now endpointEntries) { loop.SetEndpoints(now.ByName) })
		return nil
	})
	group.Go(func() error {
		receivers.Watch(ctx, log, config.Metrics.ReloadFailing, func(now receiverEntries) { loop.SetReceivers(now.ByName) })
		return nil
	})
	group.Go(func() error {
		if client.OutdatedCRDs(ctx) {
			log.Warn("Conditions, drainSeconds and trafficPrecision are off, as the installed CRDs lack them: " +
				"update the CRDs. Events report problems meanwhile")
		}
		return nil
	})
	return group.Wait()
}
