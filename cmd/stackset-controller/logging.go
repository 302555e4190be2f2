package main

import (
	"context"
	"strings"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

func newLogger(s *settings) *logrus.Logger {
	log := logrus.New()
	if s.logFormat == "json" {
		log.SetFormatter(&logrus.JSONFormatter{})
	}
	if s.debug {
		log.SetLevel(logrus.DebugLevel)
	}
	return log
}

// routeClientLogs sends what client-go logs through the daemon's logger, and counts its background errors.
func routeClientLogs(log *logrus.Logger, errors prometheus.Counter) {
	klog.SetLogger(funcr.New(func(_, line string) {
		// funcr starts every line with its level, except those of errors.
		level := logrus.ErrorLevel
		if rest, isInfo := strings.CutPrefix(line, `"level"=0 `); isInfo {
			level = logrus.InfoLevel
			line = rest
		}
		log.WithField("component", "client-go").Log(level, line)
	}, funcr.Options{}))
	count := func(context.Context, error, string, ...any) { errors.Inc() }
	//nolint:reassign // This is how the library takes a handler.
	utilruntime.ErrorHandlers = append(utilruntime.ErrorHandlers, count)
}
