package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// The pacing lasts for the rest of this package's tests, as it does for the daemon.
func TestTheMemoryLimitFollowsTheHeapUpToItsCeiling(t *testing.T) {
	const mebibyte, ceiling = 1 << 20, 400 << 20
	t.Setenv("GOGC", "")
	debug.SetMemoryLimit(ceiling)
	paceCollector()
	awaitLimit := func(least, most int64) {
		t.Helper()
		within := func(context.Context) (bool, error) {
			runtime.GC()
			limit := debug.SetMemoryLimit(-1)
			return limit >= least && limit <= most, nil
		}
		if wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, within) != nil {
			t.Fatalf("the limit is %d MiB, want %d to %d", debug.SetMemoryLimit(-1)/mebibyte, least/mebibyte, most/mebibyte)
		}
	}
	held := make([]byte, 160*mebibyte)
	awaitLimit(213*mebibyte, 320*mebibyte)
	more := make([]byte, 160*mebibyte)
	awaitLimit(ceiling, ceiling)
	runtime.KeepAlive(held)
	runtime.KeepAlive(more)
	awaitLimit(leastHeadroom, 120*mebibyte)
}
