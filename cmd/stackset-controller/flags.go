package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/core/model"
)

// settings is the command line.
type settings struct {
	options model.Options

	apiServer *url.URL
	qps       float32
	burst     int
	namespace string
	source    string
	interval  time.Duration
	workers   int
	dryRun    bool

	endpointsFile   string
	analysisWorkers int

	leaderElect     bool
	leaderNamespace string

	metricsAddress string
	pprof          bool
	debug          bool
	logFormat      string
}

func newApplication(s *settings) *kingpin.Application {
	app := kingpin.New("stackset-controller", "Runs each version of an application as a Stack, and moves traffic between Stacks.").Version(buildVersion())
	o := &s.options
	app.Flag("cluster-domain", "Domain under which each Stack gets a host name of its own. Repeatable.").Envar("CLUSTER_DOMAIN").Required().StringsVar(&o.ClusterDomains)
	app.Flag("controller-id", "Manage only the StackSets whose controller annotation has this value.").StringVar(&o.ControllerID)
	app.Flag("namespace", "Read and write only this namespace. The default is all.").StringVar(&s.namespace)

	app.Flag("interval", "Time between passes over all StackSets.").Default("10s").DurationVar(&s.interval)
	app.Flag("reconcile-workers", "StackSets handled at once.").Default("10").IntVar(&s.workers)
	app.Flag("source", "How to read the cluster: watch, list, or auto, which watches if the role allows it.").Default(string(controller.SourceAuto)).
		EnumVar(&s.source, string(controller.SourceAuto), string(controller.SourceWatch), string(controller.SourceList))
	app.Flag("dry-run", "Print what one pass would write, as diffs, and exit.").BoolVar(&s.dryRun)

	app.Flag("apiserver", "URL of an API server that needs no credentials. The default is the pod's own, or else the kubeconfig's.").URLVar(&s.apiServer)
	app.Flag("api-qps", "Requests per second to the API server. Events, and the passes that follow an edit or a command, each have as many again. 0 means no limit.").Default("100").Float32Var(&s.qps)
	app.Flag("api-burst", "Requests that may go out at once before --api-qps applies.").Default("500").IntVar(&s.burst)
	app.Flag("leader-elect", "Work only while holding a Lease, so that a second replica can stand by.").BoolVar(&s.leaderElect)
	app.Flag("leader-elect-namespace", "Namespace of the Lease. The default is the pod's own, or else the kubeconfig's.").StringVar(&s.leaderNamespace)

	app.Flag("enable-routegroup-support", "Read and write RouteGroups.").BoolVar(&o.RouteGroups)
	app.Flag("enable-httproute-support", "Read and write the Gateway API's HTTPRoutes, if their CRD is installed.").Default("true").BoolVar(&o.HTTPRoutes)
	app.Flag("enable-cloneset-support", "Read and write OpenKruise CloneSets, if their CRD is installed.").Default("true").BoolVar(&o.CloneSets)
	app.Flag("enable-group-support", "Run Stacks as leader/worker groups. It needs rights on pods, claims and ControllerRevisions.").BoolVar(&o.Groups)
	app.Flag("enable-configmap-support", "Adopt and create the ConfigMaps in configurationResources.").BoolVar(&o.ConfigMaps)
	app.Flag("enable-secret-support", "Adopt the Secrets in configurationResources.").BoolVar(&o.Secrets)
	app.Flag("enable-pcs-support", "Create the PlatformCredentialsSets in configurationResources.").BoolVar(&o.Credentials)
	app.Flag("enable-forward-support", "Let new Stacks of an annotated StackSet forward their traffic to another cluster.").BoolVar(&o.Forwarding)
	app.Flag("sync-ingress-annotation", "Annotation that all segments take from the StackSet's present spec. Repeatable.").StringsVar(&o.SyncedAnnotations)

	app.Flag("enable-analysis-support", "Run analyses and experiments, if their CRDs are installed.").Default("true").BoolVar(&o.Analysis)
	app.Flag("analysis-endpoints", "File that names the servers which analyses may ask, and their credentials.").PlaceHolder("FILE").StringVar(&s.endpointsFile)
	app.Flag("analysis-workers", "Measurements taken at once. One endpoint gets half of them at most.").Default("256").IntVar(&s.analysisWorkers)

	app.Flag("enable-traffic-segments", "Annotate every StackSet for segments, converting those in central mode.").BoolVar(&o.ConvertToSegments)
	app.Flag("annotated-traffic-segments", "Give segments only to StackSets annotated for them; new ones get central mode.").BoolVar(&o.SegmentsByAnnotation)
	app.Flag("ingress-source-switch-ttl", "How long a route outlives the arrival of the one that replaces it.").Default("5m").DurationVar(&o.SourceSwitchTTL)
	app.Flag("backend-weights-key", "Annotation that holds the weights of a central Ingress.").Default("zalando.org/backend-weights").StringVar(&o.BackendWeightsKey)

	app.Flag("metrics-address", "Address that serves /metrics, /healthz and /readyz.").Default(":7979").StringVar(&s.metricsAddress)
	app.Flag("pprof", "Also serve profiles there, under /debug/pprof/.").BoolVar(&s.pprof)
	app.Flag("debug", "Log every write, with its diff.").BoolVar(&s.debug)
	app.Flag("log-format", "Format of the log: text or json.").Default("text").EnumVar(&s.logFormat, "text", "json")
	return app
}

func parseFlags(args []string) (*settings, error) {
	s := &settings{}
	app := newApplication(s)
	if _, err := app.Parse(args); err != nil {
		return nil, nameFlag(app, args, err)
	}
	for i, domain := range s.options.ClusterDomains {
		s.options.ClusterDomains[i] = strings.TrimSpace(domain)
	}
	s.options.ClusterDomains = slices.DeleteFunc(s.options.ClusterDomains, func(domain string) bool { return domain == "" })
	return s, s.validate()
}

// nameFlag adds to the error about a value the flag that was given it, which kingpin leaves out.
func nameFlag(app *kingpin.Application, args []string, err error) error {
	parsed, syntax := app.ParseContext(args)
	if syntax != nil {
		return err
	}
	for _, element := range parsed.Elements {
		if flag, is := element.Clause.(*kingpin.FlagClause); is && element.Value != nil {
			if refusal := flag.Model().Value.Set(*element.Value); refusal != nil {
				return fmt.Errorf("--%s cannot be %q: %w", flag.Model().Name, *element.Value, refusal)
			}
		}
	}
	return err
}

func (s *settings) validate() error {
	var problems []error
	require := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	require(len(s.options.ClusterDomains) > 0, "--cluster-domain is empty: give a domain like example.org")
	for _, domain := range s.options.ClusterDomains {
		require(validation.IsDNS1123Subdomain(domain) == nil, "--cluster-domain %q is no DNS name: give one like example.org, and repeat the flag for more", domain)
	}
	require(s.namespace == "" || validation.IsDNS1123Label(s.namespace) == nil, "--namespace %q is no namespace name: give exactly one", s.namespace)
	require(s.leaderNamespace == "" || validation.IsDNS1123Label(s.leaderNamespace) == nil, "--leader-elect-namespace %q is no namespace name", s.leaderNamespace)
	require(s.interval > 0, "--interval is %s: give a positive duration, such as 10s", s.interval)
	require(s.workers > 0, "--reconcile-workers is %d: give 1 or more", s.workers)
	require(s.analysisWorkers > 0, "--analysis-workers is %d: give 1 or more", s.analysisWorkers)
	require(s.qps >= 0 && s.burst > 0, "--api-qps must be 0 or more, and --api-burst 1 or more")
	require(s.options.SourceSwitchTTL >= 0, "--ingress-source-switch-ttl is %s: give 0s or more", s.options.SourceSwitchTTL)
	require(isAnnotationKey(s.options.BackendWeightsKey), "--backend-weights-key %q is no annotation key", s.options.BackendWeightsKey)
	for _, key := range s.options.SyncedAnnotations {
		// A templated manifest may well pass an empty one, which matches nothing.
		require(key == "" || isAnnotationKey(key), "--sync-ingress-annotation %q is no annotation key: repeat the flag for more than one", key)
	}
	_, _, err := net.SplitHostPort(s.metricsAddress)
	require(err == nil || s.metricsAddress == "", "--metrics-address %q is no address: give one like :7979", s.metricsAddress)
	return errors.Join(problems...)
}

// isAnnotationKey ignores case, as the API server does.
func isAnnotationKey(key string) bool { return validation.IsQualifiedName(strings.ToLower(key)) == nil }
