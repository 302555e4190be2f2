package nodes

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// What the nodes of a Pool have, beside the label corev1.LabelHostname.
const (
	PoolLabel = "example.org/pool"
	RackLabel = "example.org/rack"

	GPU corev1.ResourceName = "nvidia.com/gpu"
)

// Pool is racks of equal nodes. Pods that select it by PoolLabel compete with no other test's.
type Pool struct {
	Name                string
	Racks, HostsPerRack int
	GPUsPerHost         int64
}

// Add registers the nodes of a pool.
func (n *Nodes) Add(ctx context.Context, pool Pool) error {
	for r := range pool.Racks {
		rack := fmt.Sprintf("%s-rack%d", pool.Name, r)
		for host := range pool.HostsPerRack {
			labels := map[string]string{PoolLabel: pool.Name, RackLabel: rack}
			if err := register(ctx, n.client, fmt.Sprintf("%s-host%d", rack, host), labels, pool.GPUsPerHost); err != nil {
				return err
			}
		}
	}
	return nil
}

// register makes a node on which only the GPUs can run out.
func register(
	ctx context.Context, client kubernetes.Interface, name string, labels map[string]string, gpus int64,
) error {
	labels[corev1.LabelHostname] = name
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Capacity: corev1.ResourceList{
				corev1.ResourcePods:   resource.MustParse("100k"),
				corev1.ResourceCPU:    resource.MustParse("100k"),
				corev1.ResourceMemory: resource.MustParse("1Pi"),
				GPU:                   *resource.NewQuantity(gpus, resource.DecimalSI),
			},
		},
	}
	if _, err := client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("register node %s: %w", name, err)
	}
	return nil
}
