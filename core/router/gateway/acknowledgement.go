package gateway

import (
	"cmp"
	"fmt"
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

// answers is what the gateways have said of an HTTPRoute's present generation.
type answers struct {
	// rejection or silence says why they have not all accepted it.
	rejection, silence string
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

func readAnswers(live *gwv1.HTTPRoute) answers {
	var a answers
	for i := range live.Spec.ParentRefs {
		a.readParent(live, parentOf(live.Namespace, &live.Spec.ParentRefs[i]))
	}
	generation, at, _ := strings.Cut(live.Annotations[v1.AnnotationAcknowledged], " ")
	a.recordedAt, _ = time.Parse(time.RFC3339, at) // A mangled record is made again.
	a.recorded = a.accepted() && !a.recordedAt.IsZero() && generation == strconv.FormatInt(live.Generation, 10)
	// A gateway's clock may be off, and some renew the time with every status, so our own times bound theirs.
	a.acceptedAt = model.Later(a.acceptedAt, live.CreationTimestamp.Time)
	if a.acceptedAt.After(a.recordedAt) {
		a.acceptedAt = a.recordedAt
	}
	return a
}

func (a *answers) readParent(live *gwv1.HTTPRoute, p parent) {
	heard, answered := false, false
	for i := range live.Status.Parents {
		status := &live.Status.Parents[i]
		if parentOf(live.Namespace, &status.ParentRef) != p {
			continue
		}
		heard = true
		a.controllers = append(a.controllers, status.ControllerName)
		accepted, rejected := verdict(status.Conditions, live.Generation)
		if accepted != nil {
			answered = true
			a.acceptedAt = model.Later(a.acceptedAt, accepted.LastTransitionTime.Time)
		}
		if rejected != nil && a.rejection == "" {
			text := fmt.Sprintf("%s rejects HTTPRoute %s: %s: %s", p, live.Name, rejected.Reason, rejected.Message)
			a.rejection = strings.TrimSuffix(text, ": ")
		}
	}
	a.unheard = a.unheard || !heard
	if !answered && a.silence == "" {
		a.silence = fmt.Sprintf("%s has yet to acknowledge HTTPRoute %s", p, live.Name)
	}
}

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
	return parent{
		group:     ptr.Deref(ref.Group, gwv1.GroupName),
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
		return "HTTPRoute " + r.in.StackSet.Name + " does not exist yet"
	}
	return cmp.Or(r.answers.rejection, r.answers.silence,
		"the acknowledgement of HTTPRoute "+r.live.Name+" is not noted yet")
}

// recordAcknowledgement stores when the last gateway accepted the route, as no gateway does. Drains count from it.
func (r *route) recordAcknowledgement(b *change.Builder) {
	if r.live == nil || r.answers.recorded || !r.answers.accepted() {
		return
	}
	intent := change.Intent{Owner: r.in.StackSet, Topic: TopicHTTPRoute}
	intent.Handling = change.Handling{Quiet: true, HarmlessIfLate: true}
	record := fmt.Sprintf("%d %s", r.live.Generation, b.Clock.Text(time.RFC3339Nano))
	change.Edit(b, r.live, intent, func(want *gwv1.HTTPRoute) {
		change.Annotate(want, change.Annotation{Key: v1.AnnotationAcknowledged, Value: record})
		change.Annotate(want, change.Annotation{Key: v1.AnnotationEarlierBackends, Absent: true})
	})
}

func (r *route) reportAnswers(b *change.Builder) {
	if r.answers.rejection != "" {
		b.Stall(r.in.StackSet, v1.ReasonRouteRejected, TopicHTTPRoute.Failure(),
			"%s. See spec.httpRoute and the Gateway", r.answers.rejection)
	} else if r.answers.silence != "" {
		b.Wait(r.in.StackSet, v1.ReasonRouteUnacknowledged, "", "%s", r.answers.silence)
	}
}
