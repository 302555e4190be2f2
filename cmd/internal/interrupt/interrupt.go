// Package interrupt makes sure that a command ends on a signal.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Context returns a context that ends on SIGINT or SIGTERM. Some work heeds no context, such as a parser or a read
// from a terminal. So if the process is still there after the grace, it exits with the code. A second signal kills it.
func Context(grace time.Duration, code int) context.Context {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, func() {
		restoreSignals()
		time.Sleep(grace)
		os.Exit(code)
	})
	return ctx
}
