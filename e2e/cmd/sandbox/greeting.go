package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

// plugin is where "make build" puts it, from the root of the repository.
const plugin = ".build/kubectl-stackset"

const greeting = `
The sandbox is up. Ctrl-C ends it and removes its files.

  Kubeconfig  %[1]s
  Router      http://%[2]s
%[6]s  Metrics     http://%[3]s/metrics
  Daemon log  %[4]s

In another terminal:

  export KUBECONFIG=%[1]s
  kubectl apply -f %[5]s
  kubectl wait --for=condition=Ready stackset/my-app
  curl -H 'Host: my-app.example.org' http://%[2]s

To watch and steer it in a browser, after "make build":

  %[7]s dashboard --kubeconfig %[1]s
`

// greet says how to reach the sandbox from the host.
func (s *site) greet(cluster *sandbox.Cluster, controller *daemon.Daemon) error {
	kubeconfig, err := s.hostKubeconfig(cluster)
	if err != nil {
		return err
	}
	example, err := s.example(cluster)
	if err != nil {
		return err
	}
	var optional string
	if s.gateway {
		optional += "  Gateway     http://" + s.onHost(s.traefik.Address().String()) + "\n"
	}
	if s.prometheus {
		optional += "  Prometheus  http://" + s.onHost(strings.TrimPrefix(s.prometheusURL, "http://")) + "\n"
	}
	fmt.Printf(greeting, kubeconfig, s.onHost(cluster.Router.Address().String()), s.onHost(controller.Address().String()),
		controller.LogFile(), example, optional, plugin)
	return nil
}

// example returns the path of a StackSet whose pods can run on the sandbox's node.
func (s *site) example(cluster *sandbox.Cluster) (string, error) {
	if !s.realNode {
		return cluster.Path("docs/examples/01-stackset.yaml"), nil
	}
	path := filepath.Join(cluster.Dir(), "my-app.yaml")
	return path, os.WriteFile(path, realNodeExample, 0o600)
}

// onHost returns the address at which the host reaches one of the sandbox's servers.
func (s *site) onHost(address string) string {
	if s.hostPorts == nil {
		return address
	}
	return s.hostPorts.forward(address)
}

func (s *site) hostKubeconfig(cluster *sandbox.Cluster) (string, error) {
	if s.hostPorts == nil {
		return cluster.Kubeconfig(), nil
	}
	config := cluster.Config()
	config.Host = "https://" + s.onHost(strings.TrimPrefix(config.Host, "https://"))
	path := filepath.Join(cluster.Dir(), "host-kubeconfig")
	return path, controlplane.WriteKubeconfig(path, config)
}
