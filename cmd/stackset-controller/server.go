package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/heptiolabs/healthcheck"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// serve answers probes and scrapes until the context ends.
func serve(ctx context.Context, s *settings, alive, ready healthcheck.Check) error {
	health := healthcheck.NewHandler()
	health.AddLivenessCheck("nextCheck", alive)
	health.AddReadinessCheck("view", ready)

	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", health.LiveEndpoint)
	mux.HandleFunc("/readyz", health.ReadyEndpoint)
	mux.Handle("/metrics", promhttp.Handler())
	if s.pprof {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}

	server := &http.Server{Addr: s.metricsAddress, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving --metrics-address: %w", err)
	}
	return nil
}
