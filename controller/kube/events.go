package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// NewEventSender returns a function that queues an event and never blocks. Events have
// a rate limit of their own, so that they cannot delay a write. They stop with the context.
func NewEventSender(ctx context.Context, config *rest.Config) (func(change.Event), error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.RateLimiter = readTimeout, newLimit(config)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making a client for events: %w", err)
	}
	// The default burst of 25 for each object would drop the later events of a gradual switch.
	// The planner sends no event twice, so there is little to correlate, and the default caches would fill for hours.
	correlation := record.CorrelatorOptions{BurstSize: 200, QPS: 0.2, MaxEvents: 100, LRUCacheSize: 256}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(correlation))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events("")})
	recorder := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "stackset-controller"})
	return func(event change.Event) {
		eventType := corev1.EventTypeNormal
		if event.Warning {
			eventType = corev1.EventTypeWarning
		}
		recorder.Event(referenceTo(event.Subject), eventType, string(event.Reason), event.Message)
	}, nil
}

func referenceTo(subject model.Object) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion:      builtin.Kinds().Info(model.KindOf(subject)).Version.String(),
		Kind:            string(model.KindOf(subject)),
		Namespace:       subject.GetNamespace(),
		Name:            subject.GetName(),
		UID:             subject.GetUID(),
		ResourceVersion: subject.GetResourceVersion(),
	}
}
