package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

func TestEachFlagAddsItsOwnRights(t *testing.T) {
	install := filepath.Join(repository, "docs/install")
	base, err := rulesFor(install, nil)
	require.NoError(t, err)
	for flag, want := range map[string][]string{
		"--enable-group-support":      {"controllerrevisions", "persistentvolumeclaims", "pods", "services"},
		"--enable-gang-support":       {"podgroups"},
		"--enable-configmap-support":  {"configmaps"},
		"--enable-secret-support":     {"secrets"},
		"--enable-pcs-support":        {"platformcredentialssets"},
		"--leader-elect":              {"leases"},
		"--leader-elect-namespace=a":  nil,
		"--no-enable-group-support":   nil,
		"--enable-routegroup-support": nil,
	} {
		rules, err := rulesFor(install, []string{"--debug", flag})
		require.NoError(t, err)
		var added []string
		for _, rule := range rules[len(base):] {
			added = append(added, rule.Resources...)
		}
		slices.Sort(added)
		assert.Equal(t, want, slices.Compact(added), flag)
	}
}

func TestTheTutorialsFlagIsOnUnlessItIsTurnedOff(t *testing.T) {
	for arg, want := range map[string][]string{
		"--debug":                         {"--debug", "--enable-workloadref-support"},
		"--enable-workloadref-support":    {"--enable-workloadref-support"},
		"--no-enable-workloadref-support": {"--no-enable-workloadref-support"},
	} {
		assert.Equal(t, want, parseOptions([]string{arg}).daemonArgs, arg)
	}
}

var allAddresses = regexp.MustCompile(`Kubeconfig +(\S+)\s+Router +(\S+)\s+Gateway +(\S+)\s+Prometheus +(\S+)\s+` +
	`Metrics +(\S+)\n`)

func TestGatewayPrometheusAndGroupsWorkFromTheHost(t *testing.T) {
	for _, program := range []string{"make", "kubectl", "curl"} {
		_, err := exec.LookPath(program)
		binaries.SkipFor(t, err)
	}
	binaries.SkipFor(t, netns.Check(t.Context()))
	binaries.Traefik.Need(t)
	binaries.Prometheus.Need(t)
	group, err := process.NewGroup()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, group.Close()) })
	sandbox, err := group.Start(process.Command{
		Path: "make",
		Args: []string{"-C", repository, "sandbox", "ARGS=--gateway --prometheus --enable-group-support --leader-elect"},
		Env:  os.Environ(),
		Log:  filepath.Join(group.Dir(), "sandbox.log"),
	})
	require.NoError(t, err)
	var printed []string
	require.NoError(t, sandbox.Await(t.Context(), func(context.Context) error {
		printed = allAddresses.FindStringSubmatch(sandbox.Log())
		if printed == nil {
			return errors.New("the sandbox has not printed its addresses")
		}
		return nil
	}))
	kubeconfig, router, gateway, prometheus, metrics := printed[1], printed[2], printed[3], printed[4], printed[5]
	term := terminal{setup: "export KUBECONFIG=" + kubeconfig + "\n" + pinKubectl}

	for _, step := range []struct{ command, want string }{
		{"cd docs/examples && kubectl apply -f 01-stackset.yaml -f 26-gateway-canary.yaml -f 24-groups.yaml", "basket"},
		{"kubectl wait --for=condition=Ready stacksets --all", "condition met"},
		{"curl -sf -H 'Host: my-app.example.org' " + router, "v1"},
		{"curl -sf -H 'Host: basket.example.org' " + gateway, "v1"},
		{"curl -sf " + prometheus + "/api/v1/query?query=skipper_serve_route_duration_seconds_count", "my_app"},
		{"curl -sf " + metrics, "stackset_"},
		{"cat " + filepath.Join(filepath.Dir(kubeconfig), "endpoints.yaml"), "name: main"},
	} {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			output, err := term.run(t, step.command)
			require.NoError(c, err, "%s\n%s", step.command, output)
			require.Contains(c, output, step.want, step.command)
		}, patience, 300*time.Millisecond)
	}
}
