package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
)

const (
	// gatherPause makes one frame of a burst of changes.
	gatherPause = 100 * time.Millisecond
	// refreshInterval is how soon a view shows what no watch reports: the time, pods and measurements.
	refreshInterval = 2 * time.Second
	// readTimeout is for all the reads of one frame.
	readTimeout = 10 * time.Second
)

// frame is one state of a view. It goes to the script as a line of JSON.
type frame struct {
	Title string `json:"title,omitempty"`
	// HTML is empty if the page is to keep what it shows.
	HTML string `json:"html,omitempty"`
	// Lost says why the API server cannot be read, if so.
	Lost string `json:"lost,omitempty"`
}

// stream sends each new frame of a view until the browser leaves.
func (d *Dashboard) stream(
	w http.ResponseWriter, r *http.Request, app types.NamespacedName, next func(context.Context) frame,
) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	var sent frame
	for r.Context().Err() == nil {
		// Taken before the reads, so that no change falls between those and the wait.
		changed := d.fleet.Changed(app)
		ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
		latest := next(ctx)
		cancel()
		if latest != sent {
			if json.NewEncoder(w).Encode(latest) != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
			sent = latest
		}
		select {
		case <-changed:
			time.Sleep(gatherPause)
		case <-time.After(refreshInterval):
		case <-r.Context().Done():
		}
	}
}

// notice is a view that has only a few words to say.
type notice struct {
	Kind          noticeKind
	Heading, Text string
	// Remedy is optional.
	Remedy string
}

type noticeKind string

const (
	loading   noticeKind = "loading"
	forbidden noticeKind = "forbidden"
	missing   noticeKind = "missing"
)

// noticeOf returns the view for an answer that will stay the same, and false for a failure that may pass.
func noticeOf(err error) (notice, bool) {
	switch {
	case apierrors.IsForbidden(err):
		return notice{forbidden, "You may not see this", err.Error(),
			"Ask for the right to get and list StackSets and Stacks, or start the dashboard for another namespace."}, true
	case apierrors.IsUnauthorized(err):
		return notice{forbidden, "The cluster does not accept your credentials", err.Error(),
			"Log in to the cluster again, and restart the dashboard if this stays."}, true
	case apierrors.IsNotFound(err), failure.KindOf(err) == failure.Refused:
		return notice{Kind: missing, Heading: "Not found", Text: err.Error()}, true
	}
	return notice{}, false
}

func (d *Dashboard) noticeFrame(n notice) frame { return d.render("notice", n.Heading, n) }

func (d *Dashboard) failureFrame(err error) frame {
	if n, lasting := noticeOf(err); lasting {
		return d.noticeFrame(n)
	}
	return frame{Lost: err.Error()}
}
