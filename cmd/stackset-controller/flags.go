package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// settings is the command line.
type settings struct {
	options model.Options

	apiServer *url.URL
	qps       float32
	qpsGiven  bool
	burst     int
	namespace string
	source    string
	interval  time.Duration
	workers   int
	dryRun    bool

	endpointsFile   string
	analysisWorkers int
	receiversFile   string

	leaderElect     bool
	leaderNamespace string

	metricsAddress string
	pprof          bool
	debug          bool
	logFormat      string
}

func newApplication(s *settings) *kingpin.Application {
	const help = "Runs each version of an application as a Stack, and moves traffic between Stacks."
	app := kingpin.New("stackset-controller", help).Version(buildVersion())
	s.options = builtin.DefaultOptions()
	s.addLoopFlags(app)
	s.addConnectionFlags(app)
	s.addFeatureFlags(app)
	s.addOutputFlags(app)
	return app
}

func (s *settings) addLoopFlags(app *kingpin.Application) {
	app.Flag("cluster-domain", "Domain under which each Stack gets a host name of its own. Repeatable.").
		Envar("CLUSTER_DOMAIN").Required().StringsVar(&s.options.ClusterDomains)
	app.Flag("controller-id", "Manage only the StackSets whose controller annotation has this value.").
		StringVar(&s.options.ControllerID)
	app.Flag("namespace", "Read and write only this namespace. The default is all.").StringVar(&s.namespace)
	app.Flag("interval", "Time between ticks. With the listed source, each plans all StackSets.").
		Default("10s").DurationVar(&s.interval)
	app.Flag("reconcile-workers", "StackSets handled at once.").Default("10").IntVar(&s.workers)
	app.Flag("source", "How to read the cluster: watch, list, or auto, which watches if the role allows it.").
		Default(string(controller.SourceAuto)).
		EnumVar(&s.source, string(controller.SourceAuto), string(controller.SourceWatch), string(controller.SourceList))
	app.Flag("dry-run", "Print what one pass would write, as diffs, and exit.").BoolVar(&s.dryRun)
}

func (s *settings) addConnectionFlags(app *kingpin.Application) {
	app.Flag("apiserver", "URL of an API server that needs no credentials. "+
		"The default is the pod's own, or else the kubeconfig's.").URLVar(&s.apiServer)
	app.Flag("api-qps", "Requests per second to the API server. Events, and the passes that follow an edit or a command, "+
		"each have as many again. 0 means no limit. Unless it is given, it holds only for an API server without "+
		"priority and fairness.").Default("100").IsSetByUser(&s.qpsGiven).Float32Var(&s.qps)
	app.Flag("api-burst", "Requests that may go out at once before --api-qps applies.").Default("500").IntVar(&s.burst)
	app.Flag("leader-elect", "Work only while holding a Lease, so that a second replica can stand by.").
		BoolVar(&s.leaderElect)
	app.Flag("leader-elect-namespace", "Namespace of the Lease. The default is the pod's own, or else the kubeconfig's.").
		StringVar(&s.leaderNamespace)
}

// addFeatureFlags adds the flags that the features in core/builtin declare, and those that several features share.
func (s *settings) addFeatureFlags(app *kingpin.Application) {
	for _, flag := range builtin.Flags() {
		clause := app.Flag(string(flag.Name), flag.Help)
		if flag.Default != "" {
			clause.Default(flag.Default).PlaceHolder(strconv.Quote(flag.Default))
		}
		clause.SetValue(flag.Value(s.options.Flags))
	}
	app.Flag("analysis-endpoints", "File that names the servers which analyses may ask, and their credentials.").
		PlaceHolder("FILE").StringVar(&s.endpointsFile)
	app.Flag("analysis-workers", "Measurements taken at once. One endpoint gets half of them at most.").
		Default("256").IntVar(&s.analysisWorkers)
	app.Flag("notification-receivers", "File that names the services which notifications may go to, and their secrets.").
		PlaceHolder("FILE").StringVar(&s.receiversFile)
	app.Flag("ingress-source-switch-ttl", "How long a route outlives the arrival of the one that replaces it.").
		Default("5m").DurationVar(&s.options.SourceSwitchTTL)
}

func (s *settings) addOutputFlags(app *kingpin.Application) {
	app.Flag("metrics-address", "Address that serves /metrics, /healthz and /readyz.").
		Default(":7979").StringVar(&s.metricsAddress)
	app.Flag("pprof", "Also serve profiles there, under /debug/pprof/.").BoolVar(&s.pprof)
	app.Flag("debug", "Log every write, with its diff.").BoolVar(&s.debug)
	app.Flag("log-format", "Format of the log: text or json.").Default("text").EnumVar(&s.logFormat, "text", "json")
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
	isEmpty := func(domain string) bool { return domain == "" }
	s.options.ClusterDomains = slices.DeleteFunc(s.options.ClusterDomains, isEmpty)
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
		require(validation.IsDNS1123Subdomain(domain) == nil,
			"--cluster-domain %q is no DNS name: give one like example.org, and repeat the flag for more", domain)
	}
	require(s.namespace == "" || validation.IsDNS1123Label(s.namespace) == nil,
		"--namespace %q is no namespace name: give exactly one", s.namespace)
	require(s.leaderNamespace == "" || validation.IsDNS1123Label(s.leaderNamespace) == nil,
		"--leader-elect-namespace %q is no namespace name", s.leaderNamespace)
	require(s.interval > 0, "--interval is %s: give a positive duration, such as 10s", s.interval)
	require(s.workers > 0, "--reconcile-workers is %d: give 1 or more", s.workers)
	require(s.analysisWorkers > 0, "--analysis-workers is %d: give 1 or more", s.analysisWorkers)
	require(s.qps >= 0 && s.burst > 0, "--api-qps must be 0 or more, and --api-burst 1 or more")
	require(s.options.SourceSwitchTTL >= 0,
		"--ingress-source-switch-ttl is %s: give 0s or more", s.options.SourceSwitchTTL)
	for _, flag := range builtin.Flags() {
		for _, value := range s.options.Flags[flag.Name] {
			if flag.Check != nil {
				err := flag.Check(value)
				require(err == nil, "--%s %q %v", flag.Name, value, err)
			}
		}
	}
	_, _, err := net.SplitHostPort(s.metricsAddress)
	require(err == nil || s.metricsAddress == "",
		"--metrics-address %q is no address: give one like :7979", s.metricsAddress)
	return errors.Join(problems...)
}
