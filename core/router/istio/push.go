package istio

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// record is an annotation that holds a generation and a time.
type record struct {
	at time.Time
	// current means that the generation is the object's present one. A mangled record is of none.
	current bool
}

func readRecord(live *VirtualService, key string) record {
	generation, text, _ := strings.Cut(live.Annotations[key], " ")
	at, err := time.Parse(time.RFC3339, text)
	return record{at: at, current: err == nil && generation == strconv.FormatInt(live.Generation, 10)}
}

func (r *route) pushTime() time.Duration {
	push, _ := time.ParseDuration(r.in.Options.Flags.Text(FlagPushTime)) // The flag has been checked.
	return push
}

// unconfirmed says why the proxies may not be doing what the route says. It is empty if they have had their time.
func (r *route) unconfirmed() string {
	switch {
	case !r.inUse() || r.pushed.current:
		return ""
	case r.live == nil:
		return "VirtualService " + r.in.StackSet.Name + " does not exist yet"
	}
	return fmt.Sprintf("Istio's proxies are given %s to follow VirtualService %s", r.pushTime(), r.live.Name)
}

// recordPush stores when a generation was first seen, and then that the push time has passed since. A time in the
// change itself would not do: that write may arrive late, or be somebody else's.
func (r *route) recordPush(b *change.Builder) change.Task {
	if r.live == nil || r.pushed.current {
		return change.Task{}
	}
	awaited := readRecord(r.live, v1.AnnotationAwaited)
	if awaited.current && !b.Clock.Passed(awaited.at.Add(r.pushTime())) {
		return change.Task{}
	}
	intent := change.Intent{Owner: r.in.StackSet, Topic: TopicVirtualService}
	intent.Handling = change.Handling{Quiet: true, HarmlessIfLate: true}
	now := fmt.Sprintf("%d %s", r.live.Generation, b.Clock.Text(time.RFC3339Nano))
	return change.Edit(b, r.live, intent, func(want *VirtualService) {
		if !awaited.current {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationAwaited, Value: now})
			return
		}
		change.Annotate(want, change.Annotation{Key: v1.AnnotationAcknowledged, Value: now})
		change.Annotate(want, change.Annotation{Key: v1.AnnotationAwaited, Absent: true})
		change.Annotate(want, change.Annotation{Key: v1.AnnotationEarlierBackends, Absent: true})
	})
}

// earlierBackends goes with each write of the spec. Those Services count as serving until the push time is over.
func (r *route) earlierBackends() change.Annotation {
	return change.Annotation{Key: v1.AnnotationEarlierBackends, Value: strings.Join(r.split.Reached, " ")}
}

// awaitsServices reports whether some entries newly name a Service that a proxy may not know yet, and would
// answer 503 for. A route that fails requests as it is has nothing to lose, and does not wait.
func (r *route) awaitsServices(b *change.Builder, entries []Entry) bool {
	if r.live != nil && (r.split.Dangling || !r.split.OwnWeights) {
		return false
	}
	for _, host := range hostsIn(entries) {
		stack, _ := r.stackAt(host)
		s := &r.in.Stacks[stack]
		if slices.Contains(r.split.Reached, s.ServiceName) {
			continue
		}
		service := s.Owned.Get(model.KindService, s.ServiceName)
		if service == nil || !b.Clock.Passed(model.EndOfSecond(service.GetCreationTimestamp().Time).Add(r.pushTime())) {
			b.Wait(r.in.StackSet, v1.ReasonRouteUnacknowledged, "",
				"Istio's proxies are given %s to learn of Service %s", r.pushTime(), s.ServiceName)
			return true
		}
	}
	return false
}
