package restore

import (
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/service"
	"github.com/stackshift-io/stackshift/core/sizing"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func hasStatus(s *v1.Stack) bool { return s.Status.LabelSelector != "" }

// mendGeneration gives an object its Stack's present generation, if it names one that the Stack has not reached.
// A restore starts the count again, and the object would be rendered anew, which may restart its pods.
// A Stack that has been edited since is past its first generation, and its objects are rendered anew as usual.
func mendGeneration(s *model.Stack, want *model.Stub) {
	if isAhead(s, want) {
		want.Annotations[v1.AnnotationStackGeneration] = "1"
	}
}

func isAhead(s *model.Stack, obj model.Object) bool {
	generation, _ := strconv.Atoi(obj.GetAnnotations()[v1.AnnotationStackGeneration])
	return s.SpecGeneration == 1 && generation > 1
}

// MendStacks plans what must be stored for a restored Stack before it is planned. Such a Stack has no status,
// or one of a generation that it has not reached. It reports false if one of those writes has failed in this pass.
func MendStacks(scope *change.Scope) (changes change.Set, complete bool) {
	b := change.Builder{Scope: scope}
	var all change.Task
	for i := range scope.Container.Stacks {
		s := &scope.Container.Stacks[i]
		if hasStatus(s.Stack) && s.Status.ObservedGeneration <= s.Generation || s.Leaving() || s.Unreadable != "" {
			continue
		}
		for _, obj := range s.Owned {
			if isAhead(s, obj) {
				want := metadataOf(obj)
				mendGeneration(s, want)
				all = all.And(b.Add(metadataWrite(obj, want, s.Stack), change.Task{}))
			}
		}
		// Without the time, a Stack that was scaled down would get its pods back for the length of the TTL.
		if !hasStatus(s.Stack) && s.Status.NoTrafficSince == nil && wasScaledDown(scope.Container, s) {
			want := *s.Stack
			want.Status.NoTrafficSince = sizing.LongIdle(scope.Container, scope.Clock)
			all = all.And(b.Add(change.StatusWrite(s.Stack, &want), change.Task{}))
		}
	}
	return b.Set, !all.Blocked
}

// wasScaledDown reports whether a Stack has run before, and has no units although its spec asks for some.
// If it has traffic all the same, that counts for more than the time.
func wasScaledDown(c *model.Container, s *model.Stack) bool {
	live, set := observed.Live(c, s), c.StackSet
	switch {
	case !builtin.Routers().Routes(set) || s.IsArm() || len(live.Selector) == 0:
		return false
	case live.Size > 0 || ptr.Deref(s.Spec.Replicas, 1) == 0 && c.ScaleOf(s) == nil:
		return false
	case s.Name == c.CurrentStack:
		return live.Exists && set.Spec.Release == nil // A release sizes its own target.
	}
	record := history.ByName(set.Status.Release, s.Name)
	return live.Exists || service.Live(s) != nil || record != nil && record.Outcome == v1.OutcomeReplaced
}

// Outdate plans what must precede the creation of the template's Stack, if an earlier Stack of its name has left
// objects. The new one will adopt them, and their generation must not pass for its own, as its spec may differ.
func Outdate(scope *change.Scope) change.Set {
	b, c := scope.Builder(), scope.Container
	for _, stray := range c.Strays {
		generation, has := stray.GetAnnotations()[v1.AnnotationStackGeneration]
		wanted := c.Others.Get(model.KindOf(stray), stray.GetName()) != nil
		if has && wanted && generation != "0" && stray.GetLabels()[v1.LabelStackVersion] == c.CurrentVersion() {
			want := metadataOf(stray)
			want.Annotations[v1.AnnotationStackGeneration] = "0"
			b.Add(metadataWrite(stray, want, c.StackSet), change.Task{})
		}
	}
	return b.Set
}
