package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// leastHeadroom keeps a small heap from being collected every few passes.
	leastHeadroom = 12 << 20
	// containerShare leaves the rest of a container's limit to the program's own code.
	containerShare = 0.85
)

// paceCollector has garbage collected when the heap has grown by a third, and before the container's limit is reached.
//
// GOGC=33 would do the first. But with any percentage the runtime also collects every two minutes, which would be most
// of what a large fleet costs at rest. So the memory limit is the only trigger, and is moved after each collection.
// An operator who sets GOGC gets the runtime's own pacing, and GOMEMLIMIT takes the place of the container's limit.
func paceCollector() {
	ceiling := debug.SetMemoryLimit(-1)
	if limit, err := memlimit.FromCgroup(); err == nil && ceiling == math.MaxInt64 {
		ceiling = int64(float64(limit) * containerShare)
		debug.SetMemoryLimit(ceiling)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(-1)
		followHeap(ceiling)
	}
}

// followHeap sets the memory limit now, and again after every collection.
func followHeap(ceiling int64) {
	debug.SetMemoryLimit(min(nextLimit(readHeap()), ceiling))
	// The pointer keeps the runtime from packing this object with others that stay alive.
	runtime.AddCleanup(new(*byte), followHeap, ceiling)
}

func nextLimit(live, overhead int64) int64 { return overhead + live + max(live/3, leastHeadroom) }

// readHeap returns what the last collection left, and what the runtime holds beside the heap's objects and free pages.
func readHeap() (live, overhead int64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return bytes(0), bytes(1) - bytes(2) - bytes(3) - bytes(4)
}
