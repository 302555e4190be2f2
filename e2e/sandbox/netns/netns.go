// Package netns gives a test binary a network of its own: a loopback
// interface that also has the pods' addresses, and no way out.
package netns

import (
	"errors"
	"os"
	"sync/atomic"
)

// ErrUnavailable means that this machine cannot give a process a network of its own.
var ErrUnavailable = errors.New("cannot make a network namespace")

// parentVariable tells a process made by Command which namespace it came from.
const parentVariable = "STACKSHIFT_PARENT_NETWORK"

var entered atomic.Bool

// IsChild reports whether Command made this process. If so, it must call Enter before it uses the network.
func IsChild() bool { return os.Getenv(parentVariable) != "" }

// Entered reports whether Enter has succeeded. Only then may a pod's address be dialled.
func Entered() bool { return entered.Load() }
