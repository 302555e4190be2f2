// Package realnode runs a node with real containers: containerd, runc, a kubelet, kube-proxy and CoreDNS.
// It works only within the namespaces of package userns.
package realnode

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

const (
	// PauseImage holds a pod's namespaces. It is made from the command in pause/.
	PauseImage = "localhost/pause:sandbox"
	// AppImage is made from the command in app/.
	AppImage = "localhost/app:sandbox"

	name   = "node"
	socket = "/run/containerd/containerd.sock"
	// attemptTimeout ends a check whose packets were lost because its program was not at work yet.
	attemptTimeout = time.Second
)

// Options connect the node to a cluster whose API server listens on Address.
type Options struct {
	Kubeconfig string
	Client     kubernetes.Interface
	// Images are the paths of image archives, PauseImage's among them. The node can pull no other.
	Images []string
}

// Node is a running node. Its containers end with the namespaces.
type Node struct {
	group     *process.Group
	client    kubernetes.Interface
	processes []*process.Process
}

// Start returns once the node is ready, and Services and their names work. Enter must have been called.
func Start(ctx context.Context, group *process.Group, o Options) (*Node, error) {
	if !userns.IsChild() || !netns.Entered() {
		return nil, errors.New("a real node runs only in namespaces made by package userns")
	}
	n := &Node{group: group, client: o.Client}
	if err := n.start(ctx, o); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

func (n *Node) start(ctx context.Context, o Options) error {
	if err := writeConfig(n.group.Dir(), o.Kubeconfig); err != nil {
		return err
	}
	answers := func(ctx context.Context) error { return ctr(ctx, "version") }
	if err := n.run(ctx, answers, "containerd", "--config="+n.file("containerd.toml")); err != nil {
		return err
	}
	for _, archive := range o.Images {
		if err := ctr(ctx, "images", "import", "--snapshotter=native", archive); err != nil {
			return err
		}
	}
	if err := n.run(ctx, n.isReady, "kubelet", "--config="+n.file("kubelet.yaml"), "--kubeconfig="+o.Kubeconfig,
		"--hostname-override="+name, "--node-ip="+Address.String()); err != nil {
		return err
	}
	if err := n.run(ctx, proxiesServices, "kube-proxy", "--config="+n.file("kube-proxy.yaml"),
		"--hostname-override="+name); err != nil {
		return err
	}
	return n.run(ctx, resolvesServices, "coredns", "-conf="+n.file("Corefile"))
}

// run starts a staged program, and waits until it works.
func (n *Node) run(ctx context.Context, works func(context.Context) error, program string, args ...string) error {
	p, err := n.group.Start(process.Command{
		Path: program,
		Args: args,
		Env:  os.Environ(), // Package userns has made it, and it has nothing of the user's.
		Log:  n.file(program + ".log"),
	})
	if err != nil {
		return err
	}
	n.processes = append(n.processes, p)
	return p.Await(ctx, works)
}

// Yield gives the control plane the first claim on the processor, ahead of the node and of pods that start later.
func (n *Node) Yield() error {
	for _, p := range n.processes {
		if err := p.Yield(); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) file(name string) string { return filepath.Join(n.group.Dir(), name) }

func (n *Node) isReady(ctx context.Context) error {
	node, err := n.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		return fmt.Errorf("the node is not ready: %+v", node.Status.Conditions)
	}
	return nil
}

// proxiesServices connects to the API server through its Service, which has the first address of the range.
func proxiesServices(ctx context.Context) error {
	service := netip.AddrPortFrom(ServiceRange.Addr().Next(), 443)
	connection, err := (&net.Dialer{Timeout: attemptTimeout}).DialContext(ctx, "tcp", service.String())
	if err != nil {
		return err
	}
	return connection.Close()
}

func resolvesServices(ctx context.Context) error {
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, netip.AddrPortFrom(Address, 53).String())
	}}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	_, err := resolver.LookupHost(ctx, "kubernetes.default.svc.cluster.local.")
	return err
}

// Crash sends SIGKILL to a container, given by the ID in its pod's status.
func (*Node) Crash(ctx context.Context, containerID string) error {
	return ctr(ctx, "tasks", "kill", "--signal=SIGKILL", strings.TrimPrefix(containerID, "containerd://"))
}

// ctr runs containerd's client on the kubelet's images and containers.
func ctr(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "ctr", append([]string{"--address=" + socket, "--namespace=k8s.io"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// Close stops the node's own programs.
func (n *Node) Close() {
	for _, p := range slices.Backward(n.processes) {
		p.Kill()
	}
}
