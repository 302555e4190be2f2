package scenarios

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// cliUser has both tools on PATH, the rights that docs/reference/cli.md names,
// and a context in the scenario's namespace.
type cliUser struct {
	*scenario
	// api records the tools' requests and injects faults.
	api *apiproxy.Proxy
	// home is the working directory, and holds the tools.
	home string
}

// cliRules grants the given verbs, such as watch, beyond the least that the tools need.
func cliRules(extraVerbs ...string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		{
			APIGroups: []string{zv1.GroupName},
			Resources: []string{"stacksets"},
			Verbs:     append([]string{"get", "list", "patch"}, extraVerbs...),
		},
		{APIGroups: []string{zv1.GroupName}, Resources: []string{"stacks"}, Verbs: append([]string{"list"}, extraVerbs...)},
	}
}

func (s *scenario) newCLIUser(extraVerbs ...string) *cliUser {
	s.t.Helper()
	return s.newCLIUserWith(cliRules(extraVerbs...))
}

func (s *scenario) newCLIUserWith(rules []rbacv1.PolicyRule) *cliUser {
	s.t.Helper()
	u := &cliUser{scenario: s, home: s.t.TempDir()}
	for _, tool := range []string{"kubectl-stackset", "traffic"} {
		path, err := shared.Build(s.t.Context(), tool)
		require.NoError(s.t, err)
		require.NoError(s.t, os.Symlink(path, filepath.Join(u.home, tool)))
	}
	identity, err := s.cluster.NewIdentity(patiently(s.t), "", rules)
	require.NoError(s.t, err)
	u.api, err = apiproxy.Start(apiproxy.Options{Upstream: identity, Revision: s.cluster.Revision})
	require.NoError(s.t, err)
	s.t.Cleanup(u.api.Close)

	u.connect(u.api.Config())
	return u
}

// connect writes the user's kubeconfig, with a context in the scenario's namespace.
func (u *cliUser) connect(server *rest.Config) {
	u.t.Helper()
	require.NoError(u.t, controlplane.WriteKubeconfig(u.kubeconfig(), server))
	config, err := clientcmd.LoadFromFile(u.kubeconfig())
	require.NoError(u.t, err)
	config.Contexts[config.CurrentContext].Namespace = u.namespace
	require.NoError(u.t, clientcmd.WriteToFile(*config, u.kubeconfig()))
}

func (u *cliUser) kubeconfig() string { return filepath.Join(u.home, "kubeconfig") }

// cliRun is a command line that was started. Its stdout and stderr are joined.
type cliRun struct {
	t   *testing.T
	cmd *exec.Cmd

	mu     sync.Mutex
	output bytes.Buffer
}

func (r *cliRun) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(data)
}

func (r *cliRun) text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.String()
}

// finish returns the exit code.
func (r *cliRun) finish() int {
	r.t.Helper()
	if err := r.cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(r.t, err)
	}
	return r.cmd.ProcessState.ExitCode()
}

func (u *cliUser) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(patiently(u.t), "sh", "-c", script)
	cmd.Dir = u.home
	cmd.Env = []string{"HOME=" + u.home, "KUBECONFIG=" + u.kubeconfig(), "PATH=" + u.home + ":" + os.Getenv("PATH")}
	return cmd
}

// shell starts a script. The tests do not need kubectl, so the plugin is called directly.
func (u *cliUser) shell(script string) *cliRun {
	u.t.Helper()
	r := &cliRun{t: u.t, cmd: u.command(strings.ReplaceAll(script, "kubectl stackset", "kubectl-stackset"))}
	r.cmd.Stdout, r.cmd.Stderr = r, r
	require.NoError(u.t, r.cmd.Start())
	return r
}

// begin starts one command, which then gets the signals sent to the run.
func (u *cliUser) begin(line string) *cliRun { return u.shell("exec " + line) }

// expect runs one command to its end, checks its exit code and parts of its output, and returns that.
func (u *cliUser) expect(line string, code int, parts ...string) string {
	u.t.Helper()
	r := u.begin(line)
	r.expect(code, parts...)
	return r.text()
}

func (r *cliRun) expect(code int, parts ...string) {
	r.t.Helper()
	assert.Equal(r.t, code, r.finish(), "%s:\n%s", r.cmd, r.text())
	for _, part := range parts {
		assert.Contains(r.t, r.text(), part)
	}
}

func (u *cliUser) awaitOutput(r *cliRun, text string) {
	u.t.Helper()
	u.eventually(func(t *assert.CollectT) { assert.Contains(t, r.text(), text) })
}
