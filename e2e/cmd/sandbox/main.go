// Command sandbox runs a cluster with the daemon until it is interrupted. Its
// arguments are passed to the daemon.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/stackshift-io/stackshift/e2e/cmd/internal/command"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

const greeting = `
The sandbox is up. Ctrl-C ends it and removes its files.

  Kubeconfig  %[1]s
  Router      http://%[2]s
  Metrics     http://%[3]s/metrics
  Daemon log  %[4]s

In another terminal:

  export KUBECONFIG=%[1]s
  kubectl apply -f %[5]s
  kubectl wait --for=condition=Ready stackset/my-app
  curl -H 'Host: my-app.example.org' http://%[2]s
`

func main() {
	command.Main(sandbox.DaemonOptions{Interval: time.Second, Args: os.Args[1:]}, stayUp)
}

func stayUp(ctx context.Context, cluster *sandbox.Cluster, controller *daemon.Daemon) error {
	fmt.Printf(greeting, cluster.Kubeconfig(), cluster.Router.Address(), controller.Address(),
		controller.LogFile(), cluster.Path("docs/examples/01-stackset.yaml"))
	select {
	case <-ctx.Done():
		return nil
	case <-controller.Exited():
		return fmt.Errorf("the daemon ended:\n%s", controller.Log())
	}
}
