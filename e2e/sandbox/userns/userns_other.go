//go:build !linux

package userns

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
)

// Check fails: only Linux has namespaces.
func Check(context.Context) error { return fmt.Errorf("%w on %s", ErrUnavailable, runtime.GOOS) }

// Command fails as Check does.
func (Stage) Command(ctx context.Context, _ ...string) (*exec.Cmd, error) { return nil, Check(ctx) }

// Enter fails as Check does.
func Enter() error { return Check(context.Background()) }
