package router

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
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// acknowledgement is what the gateways have said of an HTTPRoute's present generation.
type acknowledgement struct {
	// rejection or silence says why they have not all accepted it.
	rejection, silence string
	// controllers are those that have ever answered for a parent, and unheard means that some parent has none.
	controllers []gwv1.GatewayController
	unheard     bool
	// noted means that they have, and that the moment is stored on the route.
	noted bool
	// notedAt is that moment, or else the one of an earlier generation, whose drains still count from it.
	notedAt time.Time
	// acceptedAt is since when they have accepted the route, at any generation.
	acceptedAt time.Time
}

func readAcknowledgement(route *gwv1.HTTPRoute) acknowledgement {
	var a acknowledgement
	for i := range route.Spec.ParentRefs {
		parent, heard, answered := parentOf(route, &route.Spec.ParentRefs[i]), false, false
		for j := range route.Status.Parents {
			status := &route.Status.Parents[j]
			if parentOf(route, &status.ParentRef) != parent {
				continue
			}
			heard, a.controllers = true, append(a.controllers, status.ControllerName)
			accepted, rejected := answer(status.Conditions, route.Generation)
			if accepted != nil {
				answered, a.acceptedAt = true, latest(a.acceptedAt, accepted.LastTransitionTime.Time)
			}
			if rejected != nil && a.rejection == "" {
				a.rejection = strings.TrimSuffix(fmt.Sprintf("%s rejects HTTPRoute %s: %s: %s", parent, route.Name, rejected.Reason, rejected.Message), ": ")
			}
		}
		a.unheard = a.unheard || !heard
		if !answered && a.silence == "" {
			a.silence = fmt.Sprintf("%s has yet to acknowledge HTTPRoute %s", parent, route.Name)
		}
	}
	generation, at, _ := strings.Cut(route.Annotations[v1.AnnotationAcknowledged], " ")
	a.notedAt, _ = time.Parse(time.RFC3339, at) // A mangled note is made again.
	a.noted = a.accepted() && !a.notedAt.IsZero() && generation == strconv.FormatInt(route.Generation, 10)
	// A gateway's clock may be off, and some renew the time with every status.
	if a.acceptedAt = latest(a.acceptedAt, route.CreationTimestamp.Time); a.acceptedAt.After(a.notedAt) {
		a.acceptedAt = a.notedAt
	}
	return a
}

func (a *acknowledgement) accepted() bool { return a.rejection == "" && a.silence == "" }

// answer returns the conditions by which a gateway accepts or rejects one generation, if it does.
func answer(conditions []metav1.Condition, generation int64) (accepted, rejected *metav1.Condition) {
	is := func(kind gwv1.RouteConditionType, status metav1.ConditionStatus) *metav1.Condition {
		found := meta.FindStatusCondition(conditions, string(kind))
		if found == nil || found.ObservedGeneration != generation || found.Status != status || found.Reason == string(gwv1.RouteReasonPending) {
			return nil
		}
		return found
	}
	if is(gwv1.RouteConditionResolvedRefs, metav1.ConditionTrue) != nil {
		accepted = is(gwv1.RouteConditionAccepted, metav1.ConditionTrue)
	}
	return accepted, cmp.Or(is(gwv1.RouteConditionAccepted, metav1.ConditionFalse), is(gwv1.RouteConditionResolvedRefs, metav1.ConditionFalse),
		is(gwv1.RouteConditionPartiallyInvalid, metav1.ConditionTrue))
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

func parentOf(route *gwv1.HTTPRoute, ref *gwv1.ParentReference) parent {
	return parent{
		group: ptr.Deref(ref.Group, gwv1.GroupName), kind: ptr.Deref(ref.Kind, "Gateway"), namespace: ptr.Deref(ref.Namespace, gwv1.Namespace(route.Namespace)),
		name: ref.Name, section: ptr.Deref(ref.SectionName, ""), port: ptr.Deref(ref.Port, 0),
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
func (r *gateway) unconfirmed() string {
	switch {
	case !r.inUse() || r.noted:
		return ""
	case r.live == nil:
		return "HTTPRoute " + r.c.StackSet.Name + " does not exist yet"
	}
	return cmp.Or(r.rejection, r.silence, "the acknowledgement of HTTPRoute "+r.live.Name+" is not noted yet")
}

// noteAcknowledgement stores the moment, as no gateway does. The drain time counts from it.
func (r *gateway) noteAcknowledgement(b *change.Builder) {
	if r.live == nil || r.noted || !r.accepted() {
		return
	}
	change.Edit(b, r.live, change.Desired{Owner: r.c.StackSet, Topic: change.TopicAcknowledgement}, func(want *gwv1.HTTPRoute) {
		change.Annotate(want, change.Annotation{Key: v1.AnnotationAcknowledged, Value: fmt.Sprintf("%d %s", r.live.Generation, b.Now.UTC().Format(time.RFC3339Nano))})
		change.Annotate(want, change.Annotation{Key: v1.AnnotationEarlierBackends, Absent: true})
	})
}

func (r *gateway) reportAnswer(b *change.Builder) {
	if r.rejection != "" {
		b.Stall(r.c.StackSet, v1.ReasonRouteRejected, change.TopicHTTPRoute.Failure(), "%s. See spec.httpRoute and the Gateway", r.rejection)
	} else if r.silence != "" {
		b.Wait(r.c.StackSet, v1.ReasonRouteUnacknowledged, "", "%s", r.silence)
	}
}
