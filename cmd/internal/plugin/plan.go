package plugin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/forecast"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// planFlags is the request as the flags give it, with the flags that only the command itself reads.
type planFlags struct {
	forecast.Request
	offline, full, serverSide bool
	fieldManager              string
}

func (e *env) newPlan() *cobra.Command {
	var p planFlags
	command := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Check manifests, and show what the controller would do with them",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p.Stdin = command.InOrStdin()
			p.Now = time.Now()
			p.AnyController = !command.Flags().Changed("controller-id")
			if command.Flags().Changed("field-manager") && !p.serverSide {
				return failure.Refuse("--field-manager has no effect: add --server-side")
			}
			return e.plan(command.Context(), &p)
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&p.Paths, "filename", "f", nil, "A file, a folder, or - for stdin. Repeatable")
	flags.BoolVar(&p.offline, "offline", false, "Plan against an empty cluster, with no kubeconfig")
	flags.BoolVar(&p.full, "full", false, "Also show the fields of new objects")
	flags.BoolVar(&p.serverSide, "server-side", false, "Merge as kubectl apply --server-side --force-conflicts would")
	flags.StringVar(&p.fieldManager, "field-manager", "kubectl", "The manager that applies the files, with --server-side")
	flags.StringSliceVar(&p.AssumedTemplates, "assume-template", nil,
		"An analysis template that counts as there. Repeatable")
	flags.StringVar(&p.EndpointsFile, "analysis-endpoints", "",
		"The controller's file. Without it, endpoint names are not checked")
	addControllerFlags(command, &p.Options)
	e.addOutputFlag(command)
	return command
}

// addControllerFlags adds the controller's flags that bear on a plan. Here every feature is on by default.
func addControllerFlags(command *cobra.Command, o *model.Options) {
	const same = "As the controller's flag"
	*o = builtin.DefaultOptions()
	flags := command.Flags()
	flags.StringArrayVar(&o.ClusterDomains, "cluster-domain", nil, same+". The default is what the Stacks' routes show")
	flags.StringVar(&o.ControllerID, "controller-id", "", same+". The default is the one that each object asks for")
	flags.DurationVar(&o.SourceSwitchTTL, "ingress-source-switch-ttl", 5*time.Minute, same)
	for _, flag := range builtin.Flags() {
		if flag.EnablesSupport() {
			o.Flags.Turn(flag.Name, true)
		}
		added := flags.VarPF(flag.Value(o.Flags), string(flag.Name), "", same)
		if flag.Type == model.BoolFlag {
			added.NoOptDefVal = "true"
		}
	}
}

func (p *planFlags) validate() error {
	switch {
	case len(p.Paths) == 0 || slices.Contains(p.Paths, ""):
		return failure.Refuse("name the manifests with -f FILE, -f FOLDER, or -f - for stdin")
	case p.offline && p.serverSide:
		return failure.Refuse("--server-side needs a cluster: drop it, or --offline")
	case p.fieldManager == "":
		return failure.Refuse("--field-manager is empty: name the one that applies the files")
	}
	for _, domain := range p.Options.ClusterDomains {
		if validation.IsDNS1123Subdomain(domain) != nil {
			return failure.Refuse("--cluster-domain %q is no DNS name: "+
				"give one like example.org, and repeat the flag for more", domain)
		}
	}
	return nil
}

func (e *env) plan(ctx context.Context, p *planFlags) error {
	if err := p.validate(); err != nil {
		return err
	}
	p.Namespace = cmp.Or(*e.kube.Namespace, metav1.NamespaceDefault)
	p.OnlyNamespace = *e.kube.Namespace != ""
	if !p.offline {
		if err := e.connectPlan(p); err != nil {
			return err
		}
	}
	report, err := forecast.Run(ctx, p.Request)
	if err != nil {
		return err
	}
	if err := show(e, report, report.Text(p.full)); err != nil {
		return err
	}
	if report.Valid {
		return nil
	}
	if len(report.Problems) == 1 {
		return failure.Refuse("the manifests have a problem")
	}
	return failure.Refuse("the manifests have %d problems", len(report.Problems))
}

// connectPlan gives the request its cluster, and the namespace of the flag or else of the kubeconfig.
func (e *env) connectPlan(p *planFlags) error {
	kubeconfig := e.kube.ToRawKubeConfigLoader()
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return err
	}
	config.WarningHandler = cluster.Warn(e.notes.Warn)
	// A plan lists every kind in each namespace, which the client's default rate would slow down.
	config.QPS, config.Burst = 50, 100
	p.Namespace, _, err = kubeconfig.Namespace()
	if err != nil {
		return err
	}
	p.Cluster, err = forecast.Connect(config)
	if err != nil {
		return err
	}
	if p.serverSide {
		p.Cluster.FieldManager = p.fieldManager
	}
	return nil
}
