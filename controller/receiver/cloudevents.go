package receiver

import (
	"context"
	"path"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// cloudEvent is an event of CloudEvents 1.0 in the structured mode.
type cloudEvent struct {
	SpecVersion     string               `json:"specversion"`
	ID              model.NotificationID `json:"id"`
	Source          string               `json:"source"`
	Type            string               `json:"type"`
	Subject         string               `json:"subject,omitempty"`
	Time            string               `json:"time"`
	DataContentType string               `json:"datacontenttype"`
	Data            facts                `json:"data"`
}

func sendCloudEvent(ctx context.Context, t *try) Result {
	m := &t.message
	source := path.Join("/apis", v1.SchemeGroupVersion.String(), "namespaces", m.Namespace, "stacksets", m.StackSet)
	return t.post(ctx, t.secrets.url, "application/cloudevents+json; charset=utf-8", cloudEvent{
		SpecVersion:     "1.0",
		ID:              m.ID,
		Source:          source,
		Type:            "io.stackshift.stackset." + strings.ToLower(string(m.Notification.Occasion)),
		Subject:         m.Notification.Stack,
		Time:            m.time(),
		DataContentType: "application/json",
		Data:            m.facts(),
	}).Result
}
