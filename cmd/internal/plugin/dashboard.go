package plugin

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/spf13/cobra"

	"github.com/stackshift-io/stackshift/cmd/internal/cluster"
	"github.com/stackshift-io/stackshift/cmd/internal/dashboard"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
)

type dashboardFlags struct {
	port                 uint16
	everywhere, readOnly bool
}

func (e *env) newDashboard() *cobra.Command {
	var flags dashboardFlags
	command := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve a web page that shows StackSets live and steers their releases",
		Long: `Serve a web page that shows StackSets live and steers their releases, until interrupted.

It listens on loopback only, and acts with your own credentials. Open the address that it prints, and keep it secret.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return e.dashboard(command.Context(), flags) },
	}
	command.Flags().Uint16Var(&flags.port, "port", 0, "The port on 127.0.0.1; 0 means any free one")
	command.Flags().BoolVarP(&flags.everywhere, "all-namespaces", "A", false, "Show the StackSets of every namespace")
	command.Flags().BoolVar(&flags.readOnly, "read-only", false, "Disable all actions")
	return command
}

func (e *env) dashboard(ctx context.Context, flags dashboardFlags) error {
	// Each view is read again and again, and would repeat its warnings for as long as it is open.
	var warned sync.Map
	kubeconfig := e.kube.ToRawKubeConfigLoader()
	client, err := cluster.Connect(kubeconfig, func(text string) {
		if _, repeated := warned.LoadOrStore(text, true); !repeated {
			e.notes.Warn(text)
		}
	})
	if err != nil {
		return err
	}
	raw, err := kubeconfig.RawConfig()
	if err != nil {
		return err
	}
	config := dashboard.Config{
		Client: client, Context: cmp.Or(*e.kube.APIServer, *e.kube.Context, raw.CurrentContext), ReadOnly: flags.readOnly,
	}
	if !flags.everywhere {
		config.Namespace = client.Namespace()
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", flags.port))
	if err != nil {
		return failure.Refuse("--port is %d: choose another, or leave the flag out for a free one: %v", flags.port, err)
	}
	d := dashboard.New(ctx, config)
	fmt.Fprintln(e.out, d.URL(listener))
	e.notes.Note("note", "open that address in a browser. Ctrl-C stops the dashboard")
	return d.Serve(ctx, listener)
}
