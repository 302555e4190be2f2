package controlplane

import (
	"context"
	"net"
	"net/netip"
	"os"

	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

// PodNetwork says how real pods reach the API server.
type PodNetwork struct {
	// Address is where the API server listens, in place of loopback.
	Address netip.Addr
	// Services is the range of the cluster IPs. The API server's Service gets the first.
	Services netip.Prefix
}

func (c *ControlPlane) chooseAddress(ctx context.Context) (netip.AddrPort, error) {
	address, err := process.FreeAddress(ctx)
	if c.pods != nil {
		address = netip.AddrPortFrom(c.pods.Address, address.Port())
	}
	return address, err
}

// otherIPs are those that the serving certificate must name besides the server's own address: its Service's, and
// loopback, where a port of the host may be forwarded to it.
func (c *ControlPlane) otherIPs() []net.IP {
	if c.pods == nil {
		return nil
	}
	return []net.IP{c.pods.Services.Addr().Next().AsSlice(), net.IPv4(127, 0, 0, 1)}
}

// podFlags returns the API server's flags that depend on whether pods are real, and writes the file that they name.
func (c *ControlPlane) podFlags() ([]string, error) {
	if c.pods == nil {
		// The kubernetes Service cannot have a loopback endpoint.
		return []string{"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16"}, nil
	}
	return []string{
		"--service-cluster-ip-range=" + c.pods.Services.String(),
		// The node's name does not resolve.
		"--kubelet-preferred-address-types=InternalIP",
		"--audit-policy-file=" + c.file(auditPolicyFile),
		"--audit-log-path=" + c.file(auditLogFile),
	}, os.WriteFile(c.file(auditPolicyFile), []byte(auditPolicy), 0o600)
}
