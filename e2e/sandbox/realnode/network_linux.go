package realnode

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"

	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
)

// Enter prepares the namespaces of a process that package userns has made, so that Address can be listened on.
func Enter() error {
	if err := userns.Enter(); err != nil {
		return err
	}
	// A bridge with no address of its own takes its lowest port's, and so would change it as pods come and go.
	bridge := &netlink.Bridge{LinkAttrs: netlink.NewLinkAttrs()}
	bridge.Name, bridge.HardwareAddr = bridgeName, net.HardwareAddr{0x02, 0, 0, 0, 0, 1}
	if err := netlink.LinkAdd(bridge); err != nil {
		return fmt.Errorf("add the pods' bridge: %w", err)
	}
	return errors.Join(
		netlink.AddrAdd(bridge, &netlink.Addr{IPNet: subnet(netip.PrefixFrom(Address, PodRange.Bits()))}),
		netlink.LinkSetUp(bridge),
		// The kernel looks for a route before kube-proxy's rules replace a Service's address.
		netlink.RouteAdd(&netlink.Route{LinkIndex: bridge.Index, Dst: subnet(ServiceRange), Scope: netlink.SCOPE_LINK}),
		os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0),
	)
}

func subnet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}
