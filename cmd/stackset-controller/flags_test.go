package main

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
)

const domainFlag = "--cluster-domain=example.org"

func defaults() *settings {
	return &settings{
		options: model.Options{
			ClusterDomains: []string{"example.org"}, SourceSwitchTTL: 5 * time.Minute, Kinds: builtin.Kinds(),
			Flags: model.FlagValues{
				"backend-weights-key":      {"zalando.org/backend-weights"},
				"enable-grpcroute-support": {"true"},
				"enable-httproute-support": {"true"}, "enable-cloneset-support": {"true"}, "enable-analysis-support": {"true"},
				"enable-pdb-support":            {"true"},
				"enable-virtualservice-support": {"true"}, "istio-domain-suffix": {"cluster.local"}, "istio-push-time": {"10s"},
			},
		},
		qps:             100,
		burst:           500,
		source:          "auto",
		interval:        10 * time.Second,
		workers:         10,
		analysisWorkers: 256,
		metricsAddress:  ":7979",
		logFormat:       "text",
	}
}

func checkParse(t *testing.T, want *settings, args ...string) {
	t.Helper()
	have, err := parseFlags(args)
	if err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	if difference := cmp.Diff(
		want,
		have,
		cmp.Comparer(func(a, b *model.Kinds) bool { return a == b }),
		cmp.AllowUnexported(settings{}),
	); difference != "" {
		t.Errorf("%q (-want +have):\n%s", args, difference)
	}
}

func TestDefaults(t *testing.T) { checkParse(t, defaults(), domainFlag) }

func TestFlagsWithValues(t *testing.T) {
	for _, test := range []struct {
		flag, value string
		set         func(*settings)
	}{
		// Those of the reference controller's releases.
		{
			"--cluster-domain", "cluster.local",
			func(s *settings) { s.options.ClusterDomains = []string{"example.org", "cluster.local"} },
		},
		{"--interval", "1m30s", func(s *settings) { s.interval = 90 * time.Second }},
		{
			"--apiserver", "http://127.0.0.1:8001",
			func(s *settings) { s.apiServer = &url.URL{Scheme: "http", Host: "127.0.0.1:8001"} },
		},
		{"--metrics-address", "127.0.0.1:80", func(s *settings) { s.metricsAddress = "127.0.0.1:80" }},
		{"--controller-id", "blue", func(s *settings) { s.options.ControllerID = "blue" }},
		{"--controller-id", "", func(*settings) {}},
		{"--reconcile-workers", "3", func(s *settings) { s.workers = 3 }},
		{
			"--backend-weights-key", "Example.org/Weights",
			func(s *settings) { s.options.Flags[skipper.FlagBackendWeightsKey] = []string{"Example.org/Weights"} },
		},
		{
			"--sync-ingress-annotation", "example.org/a",
			func(s *settings) { s.options.Flags[skipper.FlagSyncedAnnotations] = []string{"example.org/a"} },
		},
		{"--namespace", "shop", func(s *settings) { s.namespace = "shop" }},
		{"--namespace", "", func(*settings) {}},
		{"--ingress-source-switch-ttl", "0s", func(s *settings) { s.options.SourceSwitchTTL = 0 }},
		{"--ingress-source-switch-ttl", "1d", func(s *settings) { s.options.SourceSwitchTTL = 24 * time.Hour }},
		// Our own.
		{"--source", "list", func(s *settings) { s.source = "list" }},
		{"--api-qps", "0.5", func(s *settings) { s.qps, s.qpsGiven = 0.5, true }},
		{"--api-burst", "7", func(s *settings) { s.burst = 7 }},
		{"--leader-elect-namespace", "ops", func(s *settings) { s.leaderNamespace = "ops" }},
		{"--analysis-endpoints", "endpoints.yaml", func(s *settings) { s.endpointsFile = "endpoints.yaml" }},
		{"--analysis-workers", "8", func(s *settings) { s.analysisWorkers = 8 }},
		{"--log-format", "json", func(s *settings) { s.logFormat = "json" }},
	} {
		t.Run(test.flag+"="+test.value, func(t *testing.T) {
			want := defaults()
			test.set(want)
			checkParse(t, want, domainFlag, test.flag+"="+test.value)
			checkParse(t, want, domainFlag, test.flag, test.value)
		})
	}
}

func TestSwitches(t *testing.T) {
	for name, set := range map[string]func(*settings){
		// Those of the reference controller's releases.
		"debug":                      func(s *settings) { s.debug = true },
		"enable-routegroup-support":  func(s *settings) { s.options.Flags.Turn(skipper.FlagRouteGroups, true) },
		"enable-configmap-support":   func(s *settings) { s.options.Flags.Turn(model.FlagConfigMaps, true) },
		"enable-secret-support":      func(s *settings) { s.options.Flags.Turn(model.FlagSecrets, true) },
		"enable-pcs-support":         func(s *settings) { s.options.Flags.Turn(model.FlagCredentials, true) },
		"enable-forward-support":     func(s *settings) { s.options.Flags.Turn(model.FlagForwarding, true) },
		"enable-traffic-segments":    func(s *settings) { s.options.Flags.Turn(skipper.FlagConvertToSegments, true) },
		"annotated-traffic-segments": func(s *settings) { s.options.Flags.Turn(skipper.FlagSegmentsByAnnotation, true) },
		// Our own.
		"dry-run":      func(s *settings) { s.dryRun = true },
		"leader-elect": func(s *settings) { s.leaderElect = true },
		"pprof":        func(s *settings) { s.pprof = true },
	} {
		t.Run(name, func(t *testing.T) {
			want := defaults()
			checkParse(t, want, "--no-"+name, domainFlag)
			set(want)
			checkParse(t, want, "--"+name, domainFlag)
		})
	}
}

func TestSwitchesThatAreOnByDefault(t *testing.T) {
	want := defaults()
	want.options.Flags.Turn(cloneset.FlagCloneSets, false)
	want.options.Flags.Turn(model.FlagAnalysis, false)
	checkParse(t, want, domainFlag, "--no-enable-cloneset-support", "--no-enable-analysis-support")
}

func TestSyncedAnnotationsAddUp(t *testing.T) {
	want := defaults()
	want.options.Flags[skipper.FlagSyncedAnnotations] = []string{"a", "b"}
	checkParse(t, want, domainFlag, "--sync-ingress-annotation=a", "--sync-ingress-annotation", "b")
}

func TestClusterDomainFromTheEnvironment(t *testing.T) {
	for _, test := range []struct {
		name, value string
		args, want  []string
	}{
		{"one", "a.org", nil, []string{"a.org"}},
		{"one a line", "a.org\nb.org\n", nil, []string{"a.org", "b.org"}},
		{"padded", " a.org \r\nb.org", nil, []string{"a.org", "b.org"}},
		{"with blank lines", "a.org\n\nb.org\n\n", nil, []string{"a.org", "b.org"}},
		{"the flag wins", "a.org", []string{domainFlag}, []string{"example.org"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("CLUSTER_DOMAIN", test.value)
			want := defaults()
			want.options.ClusterDomains = test.want
			checkParse(t, want, test.args...)
		})
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for _, arg := range []string{
		"--cluster-domain=a.org,b.org", "--cluster-domain=*.example.org",
		"--interval=0s", "--interval=-1s", "--interval=10",
		"--ingress-source-switch-ttl=-1s", "--ingress-source-switch-ttl=soon",
		"--reconcile-workers=0", "--reconcile-workers=many", "--analysis-workers=0",
		"--api-qps=-1", "--api-qps=NaN", "--api-burst=0",
		"--namespace=a,b", "--leader-elect-namespace=a/b",
		"--backend-weights-key=", "--backend-weights-key=a b", "--sync-ingress-annotation=a,b",
		"--apiserver=http://[", "--metrics-address=7979",
		"--source=poll", "--log-format=xml", "--unknown",
	} {
		t.Run(arg, func(t *testing.T) {
			flag, _, _ := strings.Cut(arg, "=")
			if _, err := parseFlags([]string{domainFlag, arg}); err == nil || !strings.Contains(err.Error(), flag) {
				t.Errorf("the error is %v, want one that names %s", err, flag)
			}
		})
	}
}

func TestClusterDomainIsRequired(t *testing.T) {
	for _, value := range []string{"", " \n "} {
		t.Setenv("CLUSTER_DOMAIN", value)
		if _, err := parseFlags(nil); err == nil || !strings.Contains(err.Error(), "--cluster-domain") {
			t.Errorf("with CLUSTER_DOMAIN=%q the error is %v, want one that names the flag", value, err)
		}
	}
}
