package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// explain puts an error in words of our own, which are the same each time that it happens.
// The text of an error from elsewhere may quote a reply, a credential or an address, and is never passed on.
func explain(ctx context.Context, err error, timeout time.Duration) string {
	if safe, ok := errors.AsType[model.SafeError](err); ok {
		return safe.Error()
	}
	if status, ok := errors.AsType[model.StatusError](err); ok {
		return strings.TrimSpace(status.Error() + " " + http.StatusText(int(status)))
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Sprintf("no reply within %s", timeout)
	}
	if ctx.Err() != nil {
		return "the measurement was cancelled"
	}
	return outbound.Explain(err, "endpoint")
}
