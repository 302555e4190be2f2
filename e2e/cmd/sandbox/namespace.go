package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
)

const (
	// hostPortCount allows for the API server, Skipper, Traefik, Prometheus and the daemon's metrics.
	hostPortCount = 5
	// firstExtraFile is the descriptor of the first of a command's ExtraFiles.
	firstExtraFile = 3
)

// rerunInNamespace runs this program again in a network namespace, where a gateway may dial the pods' addresses.
//
// A socket stays in the namespace in which it was made. So the new process inherits listeners on the host's loopback
// interface, and they are the only way in.
func rerunInNamespace(ctx context.Context, args []string) error {
	child, err := netns.Command(ctx, args...)
	if err != nil {
		return fmt.Errorf("--gateway needs Linux, and root or unprivileged user namespaces: %w", err)
	}
	if err := download(ctx); err != nil {
		return err
	}
	child.ExtraFiles, err = openHostPorts()
	if err != nil {
		return err
	}
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	err = child.Run()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// download fetches Kubernetes and the daemon's modules, as the namespace has no way out.
func download(ctx context.Context) error {
	if _, err := binaries.Find(ctx, os.Stdout); err != nil {
		return err
	}
	list := exec.CommandContext(ctx, "go", "list", "-C", "..", "-deps", "./cmd/stackset-controller")
	list.Stderr = os.Stderr
	if err := list.Run(); err != nil {
		return fmt.Errorf("download the daemon's modules (the sandbox must be run from e2e/): %w", err)
	}
	return nil
}

func openHostPorts() ([]*os.File, error) {
	var sockets []*os.File
	for range hostPortCount {
		socket, err := listenOnLoopback()
		if err != nil {
			return nil, err
		}
		sockets = append(sockets, socket)
	}
	return sockets, nil
}

func listenOnLoopback() (*os.File, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.File()
}

// hostPorts holds the inherited listeners that are not in use yet.
type hostPorts struct{ free []net.Listener }

// inheritHostPorts takes the listeners that the parent process has made with openHostPorts.
func inheritHostPorts() (*hostPorts, error) {
	ports := new(hostPorts)
	for i := range hostPortCount {
		socket := os.NewFile(uintptr(firstExtraFile+i), "host port")
		listener, err := net.FileListener(socket)
		if err := errors.Join(err, socket.Close()); err != nil {
			return nil, err
		}
		ports.free = append(ports.free, listener)
	}
	return ports, nil
}

// forward connects a port of the host to an address in the namespace until the process ends, and returns the port's
// address.
func (p *hostPorts) forward(inside string) string {
	listener := p.free[0]
	p.free = p.free[1:]
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				fmt.Fprintf(os.Stderr, "%s is no longer forwarded: %v\n", listener.Addr(), err)
				return
			}
			go relay(client, inside)
		}
	}()
	return listener.Addr().String()
}

// relay copies both ways until the server has finished. A client that has finished sending still gets its answer.
func relay(client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	// An error in either direction ends that connection, which its two ends see for themselves.
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(client, server)
}
