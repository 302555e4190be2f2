package gateway

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const recordOfNoon = "2 2026-01-01T12:00:00Z"

func TestWhatCountsAsAnAcknowledgement(t *testing.T) {
	const silence = "Gateway shop/public has yet to acknowledge HTTPRoute app"
	spelledOut := answer("public", 2, isAccepted, isResolved)
	spelledOut.ParentRef.Namespace = new(gwv1.Namespace("shop"))
	listener := answer("public", 2, isAccepted, isResolved)
	listener.ParentRef.SectionName = new(gwv1.SectionName("https"))
	for name, c := range map[string]struct {
		answer gwv1.RouteParentStatus
		want   string
	}{
		"accepted and resolved":    {answer("public", 2, isAccepted, isResolved), ""},
		"a default is spelled out": {spelledOut, ""},
		"another listener":         {listener, silence},
		"another gateway":          {answer("private", 2, isAccepted, isResolved), silence},
		"an earlier generation":    {answer("public", 1, isAccepted, isResolved), silence},
		"an earlier rejection":     {answer("public", 1, "Accepted False NoMatchingParent"), silence},
		"accepted only":            {answer("public", 2, isAccepted), silence},
		"pending":                  {answer("public", 2, "Accepted False Pending"), silence},
		"not accepted":             {answer("public", 2, "Accepted False NoMatchingParent"), "app: NoMatchingParent"},
		"unresolved":               {answer("public", 2, isAccepted, "ResolvedRefs False Gone"), "rejects HTTPRoute app"},
		"partly invalid": {
			answer("public", 2, isAccepted, isResolved, "PartiallyInvalid True UnsupportedValue"), "UnsupportedValue",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			live := liveRoute(in, c.answer)
			live.Annotations = map[string]string{v1.AnnotationAcknowledged: recordOfNoon}
			wantWords(t, read(in, live).State().Unconfirmed, c.want)
		})
	}
}

func TestEveryParentMustAcknowledge(t *testing.T) {
	in := newInput()
	live := liveRoute(in, answer("public", 2, isAccepted, isResolved))
	live.Spec.ParentRefs = append(live.Spec.ParentRefs, gwv1.ParentReference{Name: "private"})
	wantWords(t, read(in, live).State().Unconfirmed, "Gateway shop/private has yet to acknowledge")
}

func TestAnEarlierBackendServesUntilTheAcknowledgementIsRecorded(t *testing.T) {
	for name, c := range map[string]struct {
		answered        int64
		record          string
		serves, records bool
	}{
		"not answered":      {1, "1 2026-01-01T11:00:00Z", true, false},
		"answered":          {2, "1 2026-01-01T11:00:00Z", true, true},
		"a mangled record":  {2, "2 soon", true, true},
		"answered and kept": {2, recordOfNoon, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			live := liveRoute(in, answer("public", c.answered, isAccepted, isResolved))
			live.Annotations = map[string]string{v1.AnnotationAcknowledged: c.record, v1.AnnotationEarlierBackends: "app-v1"}
			r, b := read(in, live), newBuilder(in)
			r.recordAcknowledgement(b)
			if r.split.Shares[0].Serving != c.serves || (len(b.Writes) > 0) != c.records {
				t.Fatalf("Serving is %v, and there are %d writes", r.split.Shares[0].Serving, len(b.Writes))
			}
			for _, w := range b.Writes {
				got := w.Want.GetAnnotations()
				if got[v1.AnnotationAcknowledged] != recordOfNoon || got[v1.AnnotationEarlierBackends] != "" {
					t.Errorf("the annotations become %v", got)
				}
			}
		})
	}
}

func TestOurOwnTimesBoundTheGatewaysClock(t *testing.T) {
	createdAt := noon.Add(-time.Hour)
	for name, c := range map[string]struct{ claimed, want time.Time }{
		"right":  {noon.Add(-time.Minute), noon.Add(-time.Minute)},
		"behind": {noon.Add(-2 * time.Hour), createdAt},
		"ahead":  {noon.Add(time.Hour), noon},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			live := liveRoute(in, answer("public", 2, isAccepted, isResolved))
			live.CreationTimestamp = metav1.NewTime(createdAt)
			live.Annotations = map[string]string{v1.AnnotationAcknowledged: recordOfNoon}
			live.Status.Parents[0].Conditions[0].LastTransitionTime = metav1.NewTime(c.claimed)
			if since, complete := read(in, live).CompleteSince(); !complete || !since.Equal(c.want) {
				t.Errorf("complete is %v since %v, want since %v", complete, since, c.want)
			}
		})
	}
}

func TestAParentThatNamesNoGeneration(t *testing.T) {
	const timed = "Service shop/linkerd is given 30s to follow HTTPRoute app"
	mesh := gwv1.ParentReference{Group: new(gwv1.Group("core")), Kind: new(gwv1.Kind("Service")), Name: "linkerd"}
	says := func(generation int64, conditions ...string) []gwv1.RouteParentStatus {
		status := answer("", generation, conditions...)
		status.ParentRef = mesh
		status.ParentRef.Group = new(gwv1.Group)
		return []gwv1.RouteParentStatus{status}
	}
	accepts := says(0, isAccepted, isResolved)
	for name, c := range map[string]struct {
		answers        []gwv1.RouteParentStatus
		delay, awaited string
		// records is the annotation that is set to the present generation and time, if any.
		unconfirmed, records string
	}{
		"by default":            {accepts, "", "", "no observedGeneration to say which change it means: set spec", ""},
		"silent by default":     {nil, "", "", "if the mesh writes no status, set spec.httpRoute.acknowledgeAfter", ""},
		"first seen":            {accepts, "30", "", timed, v1.AnnotationAwaited},
		"an earlier generation": {accepts, "30", "1 2026-01-01T11:00:00Z", timed, v1.AnnotationAwaited},
		"too early":             {accepts, "30", "2 2026-01-01T11:59:31Z", timed, ""},
		"due":                   {accepts, "30", "2 2026-01-01T11:59:29Z", timed, v1.AnnotationAcknowledged},
		"silent and due":        {nil, "30", "2 2026-01-01T11:59:29Z", timed, v1.AnnotationAcknowledged},
		"it rejects":            {says(0, "Accepted False Conflicted"), "30", "2 2026-01-01T11:00:00Z", "rejects", ""},
		"it names one":          {says(1, isAccepted, isResolved), "30", "2 2026-01-01T11:00:00Z", "has yet to", ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			in.StackSet.Spec.HTTPRoute.ParentRefs = []gwv1.ParentReference{mesh}
			live := liveRoute(in, c.answers...)
			live.Annotations = map[string]string{v1.AnnotationAcknowledgeAfter: c.delay, v1.AnnotationAwaited: c.awaited}
			r, b := read(in, live), newBuilder(in)
			wantWords(t, r.State().Unconfirmed, c.unconfirmed)

			r.recordAcknowledgement(b)
			var records []string
			for _, w := range b.Writes {
				for key, value := range w.Want.GetAnnotations() {
					if value == recordOfNoon {
						records = append(records, key)
					}
				}
			}
			if strings.Join(records, " ") != c.records {
				t.Errorf("%q is recorded, want %q", records, c.records)
			}
		})
	}
}
