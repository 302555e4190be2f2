package load

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
)

// caller calls gRPC's health service. All calls share one connection, as a
// real client's do, so they reach several versions only if the router weighs each call.
type caller struct {
	connection *grpc.ClientConn
	metadata   metadata.MD
}

func newCaller(target Target) (*caller, error) {
	connection, err := grpc.NewClient("passthrough:///"+target.Router.String(), grpc.WithAuthority(target.Host),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithDisableRetry())
	if err != nil {
		return nil, err
	}
	c := &caller{connection: connection, metadata: metadata.MD{}}
	for name, values := range target.Header {
		c.metadata.Append(name, values...)
	}
	return c, nil
}

func (c *caller) call(ctx context.Context) (version string, err error) {
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, c.metadata), requestTimeout)
	defer cancel()
	var header metadata.MD
	client := grpc_health_v1.NewHealthClient(c.connection)
	if _, err := client.Check(ctx, &grpc_health_v1.HealthCheckRequest{}, grpc.Header(&header)); err != nil {
		return "", err
	}
	return strings.Join(header.Get(nodes.VersionHeader), ","), nil
}
