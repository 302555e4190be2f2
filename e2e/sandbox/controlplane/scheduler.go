package controlplane

import (
	"context"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

// The lease is only there to tell when the scheduler is at work: it is taken once the caches are full.
const schedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 1000, burst: 2000}
leaderElection: {leaderElect: true, leaseDuration: 1h, renewDeadline: 50m, retryPeriod: 10m}
delayCacheUntilActive: false
podMaxBackoffSeconds: 1
`

// StartScheduler returns once kube-scheduler is at work.
func (c *ControlPlane) StartScheduler(ctx context.Context) error {
	config := c.file("kube-scheduler.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, schedulerConfig, c.Kubeconfig()), 0o600); err != nil {
		return err
	}
	scheduler, err := c.group.Start(process.Command{
		Path: c.programs.Scheduler,
		Log:  c.file("kube-scheduler.log"),
		Args: append(c.featureFlags(), "--config="+config, "--secure-port=0"),
	})
	if err != nil {
		return err
	}
	c.scheduler = scheduler
	return scheduler.Await(ctx, func(ctx context.Context) error {
		_, err := c.client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, "kube-scheduler", metav1.GetOptions{})
		return err
	})
}
