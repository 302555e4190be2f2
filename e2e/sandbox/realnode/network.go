package realnode

import "net/netip"

// The node's network lies in the range that is reserved for benchmarks, and has no route to anywhere else.
var (
	// PodRange is on one bridge.
	PodRange = netip.MustParsePrefix("198.18.0.0/24")
	// ServiceRange is served by kube-proxy.
	ServiceRange = netip.MustParsePrefix("198.19.0.0/24")
	// Address is the node's own on that bridge. The API server and CoreDNS listen there.
	Address = PodRange.Addr().Next()
)

const bridgeName = "cni0"
