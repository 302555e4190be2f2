package controlplane

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

// StartControllerManager returns once the built-in controllers are at work.
// Install CRDs first: the garbage collector looks for new kinds only every 30 s.
func (c *ControlPlane) StartControllerManager(ctx context.Context, autoscaling bool) error {
	controllers := []string{
		"deployment-controller",
		"replicaset-controller",
		"job-controller",
		"endpoints-controller",
		"endpointslice-controller",
		"garbage-collector-controller",
		"namespace-controller",
		"clusterrole-aggregation-controller",
		"serviceaccount-controller",
		"persistentvolumeclaim-protection-controller",
		"disruption-controller",
		"resourcequota-controller",
	}
	if autoscaling {
		controllers = append(controllers, "horizontal-pod-autoscaler-controller")
	}
	if c.pods != nil {
		// The kubelet starts no pod before it can mount the ConfigMap that this one writes.
		controllers = append(controllers, "root-ca-certificate-publisher-controller")
	}
	if c.gangs {
		// Only this one lifts the finalizer that the API server gives each PodGroup.
		controllers = append(controllers, "podgroup-protection-controller")
	}
	manager, err := c.group.Start(process.Command{
		Path: c.programs.ControllerManager,
		Log:  c.file("kube-controller-manager.log"),
		Args: append([]string{
			"--kubeconfig=" + c.Kubeconfig(),
			"--controllers=" + strings.Join(controllers, ","),
			"--horizontal-pod-autoscaler-sync-period=1s",
			"--leader-elect=false",
			"--secure-port=0",
			"--kube-api-qps=1000",
			"--kube-api-burst=2000",
		}, c.featureFlags()...),
	})
	if err != nil {
		return err
	}
	c.controllerManager = manager
	return manager.Await(ctx, func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}
