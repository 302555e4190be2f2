// Package daemon runs a controller's real binary, connected to the API server
// through a recording proxy.
package daemon

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

// Options describe a daemon in full.
type Options struct {
	Binary string
	// Args leave out --metrics-address and --apiserver, which are added.
	Args []string
	// Identity is who the daemon is to the API server.
	Identity *rest.Config
	Revision func() int64
	// UseAPIServerFlag connects by --apiserver instead of by KUBECONFIG.
	UseAPIServerFlag bool
	// PodNamespace connects as a pod in that namespace does, instead of by KUBECONFIG.
	PodNamespace string
}

// Daemon is a controller that may be started and stopped any number of times.
// Its log and its proxy's record span all runs.
type Daemon struct {
	// API records the daemon's requests and injects faults.
	API *apiproxy.Proxy

	group   *process.Group
	command process.Command
	address netip.AddrPort
	process *process.Process
}

// New prepares a daemon without starting it.
func New(ctx context.Context, group *process.Group, o Options) (*Daemon, error) {
	dir, err := os.MkdirTemp(group.Dir(), "daemon-")
	if err != nil {
		return nil, err
	}
	d := &Daemon{group: group}
	if d.address, err = process.FreeAddress(ctx); err != nil {
		return nil, err
	}
	d.API, err = apiproxy.Start(apiproxy.Options{Upstream: o.Identity, Revision: o.Revision, Plain: o.UseAPIServerFlag})
	if err != nil {
		return nil, err
	}
	d.command = process.Command{
		Path: o.Binary,
		Args: append(slices.Clone(o.Args), "--metrics-address="+d.address.String()),
		Env:  []string{"HOME=" + dir},
		Log:  filepath.Join(dir, "log"),
	}
	if o.UseAPIServerFlag {
		d.command.Args = append(d.command.Args, "--apiserver="+d.API.Config().Host)
		return d, nil
	}
	if o.PodNamespace != "" {
		d.command, err = asInPod(ctx, d.command, dir, o.PodNamespace, d.API.Config())
	} else {
		kubeconfig := filepath.Join(dir, "kubeconfig")
		d.command.Env = append(d.command.Env, "KUBECONFIG="+kubeconfig)
		err = controlplane.WriteKubeconfig(kubeconfig, d.API.Config())
	}
	if err != nil {
		d.API.Close()
		return nil, err
	}
	return d, nil
}

// Start returns once the daemon's /healthz answers 200.
func (d *Daemon) Start(ctx context.Context) error {
	if err := d.Launch(); err != nil {
		return err
	}
	return d.process.Await(ctx, func(ctx context.Context) error {
		status, _, err := d.Get(ctx, "/healthz")
		if err == nil && status != http.StatusOK {
			return fmt.Errorf("/healthz answers %d", status)
		}
		return err
	})
}

// Launch starts the daemon and waits for nothing.
func (d *Daemon) Launch() error {
	if d.Running() {
		return fmt.Errorf("the daemon already runs as process %d", d.PID())
	}
	started, err := d.group.Start(d.command)
	if err == nil {
		d.process = started
	}
	return err
}

// Wait returns nil once the daemon has exited with status 0.
func (d *Daemon) Wait(ctx context.Context) error { return d.process.Wait(ctx) }

// Stop sends SIGTERM and returns nil if the daemon then exits with status 0.
func (d *Daemon) Stop(ctx context.Context) error { return d.process.Stop(ctx) }

// Kill sends SIGKILL and waits for the end.
func (d *Daemon) Kill() {
	if d.process != nil {
		d.process.Kill()
	}
}

// Restart kills the daemon and starts it again.
func (d *Daemon) Restart(ctx context.Context) error {
	d.Kill()
	return d.Start(ctx)
}

// Running tells whether the daemon was started and has not ended.
func (d *Daemon) Running() bool {
	if d.process == nil {
		return false
	}
	select {
	case <-d.process.Exited():
		return false
	default:
		return true
	}
}

// Exited is closed when the latest run has ended.
func (d *Daemon) Exited() <-chan struct{} { return d.process.Exited() }

// PID returns the process id of the latest run.
func (d *Daemon) PID() int { return d.process.PID() }

// Address returns where the daemon serves /metrics and its probes.
func (d *Daemon) Address() netip.AddrPort { return d.address }

// LogFile returns the path of the daemon's log.
func (d *Daemon) LogFile() string { return d.command.Log }

// Log returns what the daemon has written to standard output and error.
func (d *Daemon) Log() string {
	if d.process == nil {
		return ""
	}
	return d.process.Log()
}

// Close kills the daemon and stops its proxy.
func (d *Daemon) Close() {
	d.Kill()
	d.API.Close()
}
