package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
)

const mebibyte = 1 << 20

// controller is one run of the binary.
type controller struct {
	*daemon.Daemon
	source   string
	interval time.Duration
}

func (b *bench) newController(ctx context.Context, source string) (*controller, error) {
	args := []string{"--cluster-domain=" + sandbox.ClusterDomain, "--interval=" + b.Interval.String()}
	if source != DefaultSource {
		args = append(args, "--source="+source)
	}
	d, err := daemon.New(ctx, b.group, daemon.Options{
		Binary: b.Binary, Args: slices.Concat(args, b.Args), Identity: b.identity, UseAPIServerFlag: b.UseAPIServerFlag,
		Revision: func() int64 { return 0 }, // Only the order of writes needs revisions.
	})
	return &controller{Daemon: d, source: source, interval: b.Interval}, err
}

// with calls use while a new process of the controller runs. The context ends if the process does, or the patience.
func (b *bench) with(ctx context.Context, source string, use func(context.Context, *controller) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, b.Patience, fmt.Errorf("not done after --patience=%s", b.Patience))
	defer cancel()
	c, err := b.newController(ctx, source)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := c.Start(ctx); err != nil {
		return err
	}
	b.say("Source %s runs as process %d on http://%s", source, c.PID(), c.Address())
	go func() {
		<-c.Exited()
		cancel()
	}()
	if err = use(ctx, c); err != nil && !c.Running() {
		log := c.Log()
		return fmt.Errorf("the controller has ended:\n%s", log[max(0, len(log)-2000):])
	} else if err != nil {
		return errors.Join(fmt.Errorf("source %s: %w", source, err), context.Cause(ctx))
	}
	return nil
}

// measurement gets a controller at rest, and the routes of the standing fleet.
type measurement func(context.Context, *controller, *fleet.Routes) error

func (b *bench) eachSource(ctx context.Context, measure measurement) error {
	for _, source := range b.Sources {
		if err := b.atRest(ctx, source, measure); err != nil {
			return err
		}
	}
	return nil
}

// atRest measures a new controller once it has shown that it works, and has come to rest.
func (b *bench) atRest(ctx context.Context, source string, measure measurement) error {
	return b.with(ctx, source, func(ctx context.Context, c *controller) error {
		routes, err := b.standing.WatchRoutes(ctx)
		if err != nil {
			return err
		}
		defer b.standing.AcceptRoutes(ctx)()
		// No probe that all controllers have tells when one has read the cluster, but a switch does.
		if _, err := switchOnward(ctx, routes, b.standing.Names[b.StackSets-1]); err != nil {
			return err
		}
		if err := c.awaitRest(ctx); err != nil {
			return err
		}
		return measure(ctx, c, routes)
	})
}

func isCountedWrite(r apiproxy.Request) bool { return r.IsWrite() && r.Resource != "events" }

// writes returns the controller's writes so far, refused ones included and events aside.
func (c *controller) writes() []apiproxy.Request { return c.API.Requests(isCountedWrite) }

// awaitRest returns once the controller has let a tick pass without a write or an event.
func (c *controller) awaitRest(ctx context.Context) error {
	last := time.Now()
	err := wait.PollUntilContextCancel(ctx, c.interval/20, false, func(context.Context) (bool, error) {
		for _, write := range c.API.Requests(func(r apiproxy.Request) bool { return r.At.After(last) && r.IsWrite() }) {
			last = write.At
		}
		return time.Since(last) > c.interval*6/5, nil
	})
	if err != nil {
		return fmt.Errorf("wait for the controller to stop writing: %w", err)
	}
	return nil
}

// usage is what a controller has used since it started.
type usage struct {
	at                           time.Time
	cpuSeconds, readMiB, peakMiB float64
	writes                       int
}

func (c *controller) usage() (usage, error) {
	u, err := usageOf(c.PID())
	for _, request := range c.API.Requests(func(apiproxy.Request) bool { return true }) {
		u.readMiB += float64(request.Bytes) / mebibyte
		if request.IsWrite() {
			u.writes++
		}
	}
	return u, err
}

// usageOf leaves out the requests.
func usageOf(pid int) (usage, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, fmt.Errorf("read the usage of a process, which needs Linux: %w", err)
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	u := usage{at: time.Now(), cpuSeconds: stat.CPUTime(), peakMiB: float64(status.VmHWM) / mebibyte}
	return u, errors.Join(statErr, statusErr)
}

// cpuSince is in seconds for each minute.
func (u usage) cpuSince(before usage) float64 {
	return (u.cpuSeconds - before.cpuSeconds) / u.at.Sub(before.at).Minutes()
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
