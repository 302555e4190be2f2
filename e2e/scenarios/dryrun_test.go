package scenarios

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestDryRunPrintsDiffsAndWritesNothing(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	a.await(zv1.ConditionReady)
	s.awaitLastWrite()
	require.NoError(t, s.daemon.Stop(patiently(t)))
	// This cluster has no Gateway API, and a role that is granted in one namespace cannot cover cluster templates.
	assert.Regexp(t,
		`^.*level=info msg="HTTPRoute support is off.*\n`+
			`.*level=info msg="GRPCRoute support is off.*\n`+
			`.*level=info msg="ClusterStackAnalysisTemplate support is off.*\n`+
			`1 StackSets, 0 writes, of which 0 are statuses\n$`,
		dryRun(s))

	a.update(traffic(weights{"v1": 80, "v2": 20}))
	s.create("new")
	s.create("wrong", version(tooLongVersion))
	before := len(s.daemon.API.Writes())

	output := dryRun(s)

	assert.Empty(t, last(40, s.daemon.API.Writes()[before:]))
	for _, line := range []string{
		`update Ingress \S+/app-v1-traffic-segment`,
		`-.*TrafficSegment\(0.00, 1.00\).*`,
		`\+.*TrafficSegment\(0.00, 0.80\).*`,
		`create Stack \S+/new-v1`,
		`create Deployment \S+/new-v1`,
		`\+ spec.template.spec.containers\[0\].ports\[0\].containerPort: 8080`,
		`warning StackSet \S+/wrong: cannot create Stack wrong-v123.*: .*`,
		`3 StackSets, \d+ writes, of which \d+ are statuses`,
	} {
		assert.Regexp(t, "(?m)^"+line+"$", output)
	}
	assert.Less(t, strings.Index(output, "/app-v2-traffic-segment"), strings.Index(output, "/app-v1-traffic-segment"),
		"growth comes first")
}

// dryRun goes through the stopped daemon's proxy, with its right to write.
func dryRun(s *scenario, flags ...string) string {
	s.t.Helper()
	kubeconfig := filepath.Join(s.t.TempDir(), "kubeconfig")
	require.NoError(s.t, controlplane.WriteKubeconfig(kubeconfig, s.daemon.API.Config()))
	command := exec.CommandContext(patiently(s.t), binary(s.t), "--dry-run", "--cluster-domain="+sandbox.ClusterDomain,
		"--namespace="+s.namespace)
	command.Args = append(command.Args, flags...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig}
	output, err := command.CombinedOutput()
	require.NoError(s.t, err, "%s", output)
	return string(output)
}
