package outage

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
)

const (
	canary = "canary"
	group  = "group"
	watch  = "watch"

	skipper = "skipper"
	traefik = "traefik"
)

// Cases returns the names of what can fail.
func Cases() []string { return []string{canary, group, watch} }

// Routers returns the names of what the requests can go through.
func Routers() []string { return []string{skipper, traefik} }

// Options say what to measure. Each case is run through each router.
type Options struct {
	Cases, Routers []string
	Fault          realnode.Fault
	Rounds         int
	// Rate is in requests a second.
	Rate int
	// Target is the longest time from the last unready pod to the route that is no miss.
	Target time.Duration

	// ControlPlaneFirst lowers the priority of the node and of Traefik, which a real cluster runs on other machines.
	ControlPlaneFirst bool
	// Trace tells Progress of every change to the cluster from a fault to its route.
	Trace    bool
	Progress io.Writer
}

// maxRate bounds the generator's connections, and is more than a node on one machine serves.
const maxRate = 5000

// Validate names each option that is wrong, by its flag.
func (o *Options) Validate() error {
	var problems []error
	require := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	for _, name := range o.Cases {
		require(slices.Contains(Cases(), name), "--cases has %q: choose from %s", name, strings.Join(Cases(), ", "))
	}
	for _, name := range o.Routers {
		require(slices.Contains(Routers(), name), "--routers has %q: choose from %s", name, strings.Join(Routers(), ", "))
	}
	require(o.Fault == realnode.CrashLoop || o.Fault == realnode.Unready,
		"--fault is %q: give %s or %s", o.Fault, realnode.CrashLoop, realnode.Unready)
	require(o.Rounds > 0, "--rounds is %d: give 1 or more", o.Rounds)
	require(o.Rate > 0 && o.Rate <= maxRate, "--rate is %d: give 1 to %d", o.Rate, maxRate)
	require(o.Target > 0, "--target is %s: give a positive duration, such as 100ms", o.Target)
	return errors.Join(problems...)
}
