package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

// ErrNoMountNamespace means that this machine cannot give a process a /var/run of its own.
var ErrNoMountNamespace = errors.New("unshare cannot make a private mount namespace")

// asInPod gives a command the variables and the token files that a kubelet would. The files
// are in dir, and appear under /var/run only in the command's own mount namespace.
func asInPod(
	ctx context.Context, c process.Command, dir, namespace string, config *rest.Config,
) (process.Command, error) {
	server, err := url.Parse(config.Host)
	if err != nil {
		return c, err
	}
	run := filepath.Join(dir, "run")
	account := filepath.Join(run, "secrets/kubernetes.io/serviceaccount")
	if err := errors.Join(
		os.MkdirAll(account, 0o700),
		os.WriteFile(filepath.Join(account, "token"), []byte(config.BearerToken), 0o600),
		os.WriteFile(filepath.Join(account, "ca.crt"), config.CAData, 0o600),
		os.WriteFile(filepath.Join(account, "namespace"), []byte(namespace), 0o600),
	); err != nil {
		return c, err
	}

	// Each step replaces the process, so signals reach the daemon.
	unshare := []string{
		"--map-root-user", "--mount", "--propagation=private", "sh", "-c",
		`mount --no-mtab --bind "$0" /var/run && exec "$@"`, run,
	}
	out, err := exec.CommandContext(ctx, "unshare", slices.Concat(unshare, []string{"true"})...).CombinedOutput()
	if err != nil {
		return c, fmt.Errorf("%w: %w: %s", ErrNoMountNamespace, err, out)
	}
	c.Path, c.Args = "unshare", slices.Concat(unshare, []string{c.Path}, c.Args)
	c.Env = append(c.Env, "PATH="+os.Getenv("PATH"), "KUBERNETES_SERVICE_HOST="+server.Hostname(),
		"KUBERNETES_SERVICE_PORT="+server.Port())
	return c, nil
}
