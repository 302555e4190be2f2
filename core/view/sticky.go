package view

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// StickySummary is the cookie by which an attempt keeps each browser on one version.
type StickySummary struct {
	Cookie        string `json:"cookie"`
	MaxAgeSeconds int64  `json:"maxAgeSeconds"`
}

func (s *StickySummary) String() string {
	return fmt.Sprintf("sticky: while the traffic is shared, the cookie %s keeps a browser on one version for %s",
		s.Cookie, duration.HumanDuration(time.Duration(s.MaxAgeSeconds)*time.Second))
}

// stickyOf is nil once the attempt can share no more traffic, and while an override has freed the browsers.
func stickyOf(stackSet string, status *v1.ReleaseStatus) *StickySummary {
	sticky, state := release.StickyOf(stackSet, status.Plan, status.Attempt), release.StateOf(status)
	if !sticky.On() || status.Overridden || state != release.Stepping && state != release.Promoting {
		return nil
	}
	return &StickySummary{Cookie: plain(sticky.Cookie), MaxAgeSeconds: sticky.MaxAgeSeconds}
}
