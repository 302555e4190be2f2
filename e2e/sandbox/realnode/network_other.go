//go:build !linux

package realnode

import "github.com/stackshift-io/stackshift/e2e/sandbox/userns"

// Enter fails: only Linux has namespaces.
func Enter() error { return userns.Enter() }
