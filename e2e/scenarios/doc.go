// Package scenarios tests the daemon's binary against a sandbox, one behaviour
// per file. The files named fixture_* hold what scenarios are written with.
//
// Scenarios share one cluster and run in parallel, each with a namespace and a
// daemon of its own. When one ends, every change made in its namespace is
// played to the invariant checker, in the order in which etcd committed them.
package scenarios
