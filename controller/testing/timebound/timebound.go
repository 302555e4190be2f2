// Package timebound ends a test whose work does not end. It is for parsers that cannot be interrupted.
package timebound

import (
	"fmt"
	"testing"
	"time"
)

// Limit is far more than a guarded parser needs on a busy machine, and far less than an unguarded one takes.
// So it tells a hang from work, and measures no speed.
const Limit = 5 * time.Second

// Watch crashes the test process unless stop is called within the limit. The fuzzer then keeps the input.
func Watch(tb testing.TB) (stop func()) {
	timer := time.AfterFunc(Limit, func() { panic(fmt.Sprintf("%s has taken more than %s", tb.Name(), Limit)) })
	return func() { timer.Stop() }
}
