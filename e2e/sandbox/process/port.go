package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync/atomic"
)

// These ports lie below the range that the kernel hands out by itself, so no
// outgoing connection takes one while its process is starting or restarting.
const (
	firstPort = 15000
	portCount = 15000
)

var (
	portOffset = rand.Uint32N(portCount)
	portsTried atomic.Uint32
)

// FreeAddress returns a loopback address for a child process to listen on.
func FreeAddress(ctx context.Context) (netip.AddrPort, error) {
	var err error
	for range 100 {
		port := firstPort + (portOffset+portsTried.Add(1))%portCount
		address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address.String()); err == nil {
			return address, listener.Close()
		}
	}
	return netip.AddrPort{}, fmt.Errorf("find a free port: %w", err)
}
