package skipper

import (
	"strings"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTheTieBreaker(t *testing.T) {
	const (
		breakTie    = "update Ingress with the tie-breaker"
		createGroup = "create RouteGroup"
	)
	brokenAt := func(at time.Time) func(fixture) {
		return func(f fixture) {
			annotations := f.first.Owned[0].GetAnnotations()
			annotations[annotationPredicate] += tieBreaker
			annotations[v1.AnnotationSegmentChanged] = at.Format(time.RFC3339)
		}
	}
	for name, c := range map[string]struct {
		edit   func(fixture)
		writes string
		warns  bool
	}{
		"comes before the RouteGroup":    {func(fixture) {}, breakTie, false},
		"has to drain first":             {brokenAt(noon.Add(-9 * time.Second)), "", false},
		"then lets the RouteGroup in":    {brokenAt(noon.Add(-10 * time.Second)), createGroup, false},
		"is not needed with a path":      {func(f fixture) { f.first.Spec.Ingress.Path = "/" }, createGroup, false},
		"is not needed for another host": {func(f fixture) { f.second.Spec.RouteGroup.Hosts[0] = "b" }, createGroup, false},
		"is not added to inherited ties": {func(f fixture) { addGroup(f.second, "0.00, 0.00") }, "", true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(viaIngress)
			addIngress(f.first, "0.00, 1.00")
			f.second.Spec.Routing = viaGroup()
			c.edit(f)
			b := f.builder()
			f.read().PlanWeights(b, router.Goal{})
			var writes []string
			for _, w := range b.Writes {
				writes = append(writes, describe(w))
			}
			wantEqual(t, "the writes", strings.Join(writes, ", "), c.writes)
			wantEqual(t, "a warning", strings.Contains(findingsOf(b), "has no path"), c.warns)
		})
	}
}

func describe(w *change.Write) string {
	text := string(w.Verb) + " " + string(model.KindOf(w.Object()))
	if strings.HasSuffix(w.Object().GetAnnotations()[annotationPredicate], " && True()") {
		text += " with the tie-breaker"
	}
	return text
}
