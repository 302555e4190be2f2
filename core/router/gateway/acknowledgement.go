package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// answers is what the gateways have said of a route's present generation.
type answers struct {
	Protocol
	// rejection or silence says why they have not all accepted it.
	rejection, silence string
	// delay is after how long a parent that names no generation counts as following the present one. Zero is never.
	// It stands on the route, so that it still holds for one whose block is gone.
	delay time.Duration
	// timed is one such parent, if there is a delay.
	timed string
	// controllers holds those that have ever answered for a parent, and unheard means that some parent has none.
	controllers []gwv1.GatewayController
	unheard     bool
	// recorded means that all have accepted it, and that the moment is stored on the route.
	recorded bool
	// recordedAt is that moment, or else the one of an earlier generation, whose drains still count from it.
	recordedAt time.Time
	// acceptedAt is since when they have accepted the route, at any generation.
	acceptedAt time.Time
}

func (p Protocol) readAnswers(live *gwv1.HTTPRoute) answers {
	a := answers{Protocol: p}
	if text, present := live.Annotations[v1.AnnotationAcknowledgeAfter]; present {
		seconds, _ := strconv.ParseUint(text, 10, 16) // A mangled one is written again.
		a.delay = time.Duration(seconds) * time.Second
	}
	for i := range live.Spec.ParentRefs {
		a.readParent(live, parentOf(live.Namespace, &live.Spec.ParentRefs[i]))
	}
	recordedAt, current := readRecord(live, v1.AnnotationAcknowledged)
	a.recordedAt, a.recorded = recordedAt, current && a.accepted()
	// A gateway's clock may be off, and some renew the time with every status, so our own times bound theirs.
	a.acceptedAt = model.Later(a.acceptedAt, live.CreationTimestamp.Time)
	if a.acceptedAt.After(a.recordedAt) {
		a.acceptedAt = a.recordedAt
	}
	return a
}

// readRecord returns the time in an annotation that holds a generation and a time, and whether that generation
// is the present one. A mangled record is of none, and so is made again.
func readRecord(live *gwv1.HTTPRoute, key string) (at time.Time, current bool) {
	generation, text, _ := strings.Cut(live.Annotations[key], " ")
	at, err := time.Parse(time.RFC3339, text)
	return at, err == nil && generation == strconv.FormatInt(live.Generation, 10)
}

func (a *answers) readParent(live *gwv1.HTTPRoute, p parent) {
	heard, answered, versioned := false, false, false
	for i := range live.Status.Parents {
		status := &live.Status.Parents[i]
		if parentOf(live.Namespace, &status.ParentRef) != p {
			continue
		}
		heard = true
		a.controllers = append(a.controllers, status.ControllerName)
		accepted, rejected := verdict(status.Conditions, live.Generation)
		if slices.ContainsFunc(status.Conditions, namesGeneration) {
			versioned = true
		} else if a.delay > 0 {
			// Its acceptance may be of any generation, and proves nothing. Its rejection is reason enough to wait.
			_, rejected = verdict(status.Conditions, 0)
		}
		if accepted != nil {
			answered = true
			a.acceptedAt = model.Later(a.acceptedAt, accepted.LastTransitionTime.Time)
		}
		if rejected != nil && a.rejection == "" {
			text := fmt.Sprintf("%s rejects %s %s: %s: %s", p, a.kind(), live.Name, rejected.Reason, rejected.Message)
			a.rejection = strings.TrimSuffix(text, ": ")
		}
	}
	a.unheard = a.unheard || !heard
	if !answered {
		a.await(live, p, heard, versioned)
	}
}

func namesGeneration(condition metav1.Condition) bool { return condition.ObservedGeneration != 0 }

// await notes a parent that has not accepted the present generation.
// heard means that it has written a status, and versioned that this names a generation.
func (a *answers) await(live *gwv1.HTTPRoute, p parent, heard, versioned bool) {
	remedy := "set " + a.field() + ".acknowledgeAfterSeconds"
	silence := fmt.Sprintf("%s has yet to acknowledge %s %s", p, a.kind(), live.Name)
	switch {
	case versioned:
	case a.delay > 0:
		a.timed = cmp.Or(a.timed, p.String())
		return
	case heard:
		silence += ", as its status has no observedGeneration to say which change it means: " + remedy
	case p.inMesh():
		silence += ": if the mesh writes no status, " + remedy
	}
	a.silence = cmp.Or(a.silence, silence)
}

// accepted reports whether nothing but time stands before the acknowledgement.
func (a *answers) accepted() bool { return a.rejection == "" && a.silence == "" }

// verdict returns the conditions by which a gateway accepts or rejects one generation, if it does.
func verdict(conditions []metav1.Condition, generation int64) (accepted, rejected *metav1.Condition) {
	find := func(kind gwv1.RouteConditionType, status metav1.ConditionStatus) *metav1.Condition {
		found := meta.FindStatusCondition(conditions, string(kind))
		if found == nil || found.ObservedGeneration != generation || found.Status != status ||
			found.Reason == string(gwv1.RouteReasonPending) {
			return nil
		}
		return found
	}
	if find(gwv1.RouteConditionResolvedRefs, metav1.ConditionTrue) != nil {
		accepted = find(gwv1.RouteConditionAccepted, metav1.ConditionTrue)
	}
	return accepted, cmp.Or(
		find(gwv1.RouteConditionAccepted, metav1.ConditionFalse),
		find(gwv1.RouteConditionResolvedRefs, metav1.ConditionFalse),
		find(gwv1.RouteConditionPartiallyInvalid, metav1.ConditionTrue),
	)
}

// parent is a reference with its defaults filled in.
type parent struct {
	group     gwv1.Group
	kind      gwv1.Kind
	namespace gwv1.Namespace
	name      gwv1.ObjectName
	section   gwv1.SectionName
	port      gwv1.PortNumber
}

func parentOf(routeNamespace string, ref *gwv1.ParentReference) parent {
	group := ptr.Deref(ref.Group, gwv1.GroupName)
	if group == "core" {
		group = "" // A mesh may write either for the group of a Service.
	}
	return parent{
		group:     group,
		kind:      ptr.Deref(ref.Kind, "Gateway"),
		namespace: ptr.Deref(ref.Namespace, gwv1.Namespace(routeNamespace)),
		name:      ref.Name,
		section:   ptr.Deref(ref.SectionName, ""),
		port:      ptr.Deref(ref.Port, 0),
	}
}

func (p parent) String() string {
	name := fmt.Sprintf("%s %s/%s", p.kind, p.namespace, p.name)
	if p.section != "" {
		name += " (" + string(p.section) + ")"
	}
	if p.port != 0 {
		name += fmt.Sprintf(" port %d", p.port)
	}
	return name
}

// unconfirmed says why the gateways may not be doing what the route says. It is empty if they are.
func (r *route) unconfirmed() string {
	switch {
	case !r.inUse() || r.answers.recorded:
		return ""
	case r.live == nil:
		return fmt.Sprintf("%s %s does not exist yet", r.kind(), r.in.StackSet.Name)
	}
	return cmp.Or(r.answers.rejection, r.answers.silence, r.delayed(),
		fmt.Sprintf("the acknowledgement of %s %s is not noted yet", r.kind(), r.live.Name))
}

// delayed says which parent is being given time, if any.
func (r *route) delayed() string {
	if r.answers.timed == "" || r.answers.recorded {
		return ""
	}
	return fmt.Sprintf("%s is given %s to follow %s %s", r.answers.timed, r.answers.delay, r.kind(), r.live.Name)
}

// recordAcknowledgement stores when the last gateway accepted the route, as no gateway does. Drains count from it.
// The delay of a timed parent counts from a record of its own, made when the generation is seen with no objection.
func (r *route) recordAcknowledgement(b *change.Builder) {
	if r.live == nil || r.answers.recorded || !r.answers.accepted() {
		return
	}
	since, awaited := readRecord(r.live, v1.AnnotationAwaited)
	timed := r.answers.timed != ""
	if timed && awaited && !b.Clock.Passed(since.Add(r.answers.delay)) {
		return
	}
	intent := change.Intent{Owner: r.in.StackSet, Topic: r.topic()}
	intent.Handling = change.Handling{Quiet: true, HarmlessIfLate: true}
	record := fmt.Sprintf("%d %s", r.live.Generation, b.Clock.Text(time.RFC3339Nano))
	r.edit(b, r.stored, intent, func(want *gwv1.HTTPRoute) {
		if timed && !awaited {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationAwaited, Value: record})
			return
		}
		change.Annotate(want, change.Annotation{Key: v1.AnnotationAcknowledged, Value: record})
		change.Annotate(want, change.Annotation{Key: v1.AnnotationAwaited, Absent: true})
		change.Annotate(want, change.Annotation{Key: v1.AnnotationEarlierBackends, Absent: true})
	})
}

func (r *route) reportAnswers(b *change.Builder) {
	if r.answers.rejection != "" {
		b.Stall(r.in.StackSet, v1.ReasonRouteRejected, r.topic().Failure(),
			"%s. See %s and that parent", r.answers.rejection, r.field())
		return
	}
	awaited := cmp.Or(r.answers.silence, r.delayed())
	if awaited != "" {
		b.Wait(r.in.StackSet, v1.ReasonRouteUnacknowledged, "", "%s", awaited)
	}
}
