package controlplane

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

func (c *ControlPlane) startAPIServer(ctx context.Context) error {
	flags, err := c.podFlags()
	if err != nil {
		return err
	}
	flags = append(flags, c.featureFlags()...)
	if c.gangs {
		// The gate alone serves no beta API.
		flags = append(flags, "--runtime-config=scheduling.k8s.io/v1beta1=true")
	}
	server, err := c.group.Start(process.Command{
		Path: c.programs.APIServer,
		Log:  c.file("kube-apiserver.log"),
		Args: append([]string{
			"--etcd-servers=" + c.StoreURL(),
			"--bind-address=" + c.address.Addr().String(),
			"--advertise-address=" + c.address.Addr().String(),
			fmt.Sprint("--secure-port=", c.address.Port()),
			"--tls-cert-file=" + c.file(servingCertFile),
			"--tls-private-key-file=" + c.file(servingKeyFile),
			"--token-auth-file=" + c.file(tokensFile),
			"--authorization-mode=RBAC",
			"--service-account-issuer=" + c.admin.Host,
			"--service-account-key-file=" + c.file(signingKeyFile),
			"--service-account-signing-key-file=" + c.file(signingKeyFile),
			// Hardened clusters and OpenShift have this plugin, which asks for further rights to set an owner reference.
			"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
			// Nothing would lift the taint that this plugin puts on a new node.
			"--disable-admission-plugins=TaintNodesByCondition",
		}, flags...),
	})
	if err != nil {
		return err
	}
	c.apiServer = server
	return server.Await(ctx, func(ctx context.Context) error {
		if err := c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		// The server creates this namespace in the background.
		_, err := c.client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

// RestartAPIServer kills the API server and returns once a new one is ready
// on the same port, with the same data and credentials.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.KillAPIServer()
	return c.startAPIServer(ctx)
}

// KillAPIServer leaves the cluster without an API server until RestartAPIServer.
func (c *ControlPlane) KillAPIServer() { c.apiServer.Kill() }
