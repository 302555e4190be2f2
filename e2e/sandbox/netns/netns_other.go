//go:build !linux

package netns

import (
	"context"
	"fmt"
	"net/netip"
	"os/exec"
	"runtime"
)

// Check fails: only Linux has network namespaces.
func Check(context.Context) error { return fmt.Errorf("%w on %s", ErrUnavailable, runtime.GOOS) }

// Command fails as Check does.
func Command(ctx context.Context, _ ...string) (*exec.Cmd, error) { return nil, Check(ctx) }

// Enter fails as Check does.
func Enter(netip.Prefix) error { return Check(context.Background()) }
