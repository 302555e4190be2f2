package restore

import (
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/service"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// patience is how long after the last arrival a restore is taken to be over. What
// is still missing then is made anew, unless it is a Stack that the traffic depends on.
const patience = 30 * time.Second

// awaitStacks stalls the StackSet for the Stacks that it cannot do without, and reports whether there are any.
// No time ends this wait: without the stable Stack, a failed or untested one would get all traffic.
func awaitStacks(b *change.Builder, needed []string) bool {
	c := b.Container
	missing := slices.DeleteFunc(needed, func(stack string) bool { return stack == "" || !awaited(c, stack) })
	slices.Sort(missing)
	if missing = slices.Compact(missing); len(missing) == 0 {
		return false
	}
	b.Stall(c.StackSet, v1.ReasonRestoring, change.EventFailedManageStackSet,
		"nothing is changed until %s is restored, which the record of releases or a live route names. "+
			"To go on without, annotate the StackSet with %s=%s",
		strings.Join(missing, " and "), v1.AnnotationLostStacks, strings.Join(slices.Concat(givenUp(c), missing), ","))
	return true
}

// givenUp returns the Stacks that a person has said will never come.
func givenUp(c *model.Container) []string {
	isSeparator := func(r rune) bool { return r == ',' || r == ' ' }
	return strings.FieldsFunc(c.StackSet.Annotations[v1.AnnotationLostStacks], isSeparator)
}

func exists(c *model.Container, stackOrService string) bool {
	_, found := router.StackBehind(c, stackOrService)
	return found
}

func awaited(c *model.Container, stack string) bool {
	return !exists(c, stack) && !slices.Contains(givenUp(c), stack)
}

// routedBy returns the missing Stacks to which some routes give weight.
func routedBy(c *model.Container, routes model.Objects) []string {
	var stacks []string
	for _, route := range routes {
		for _, backend := range builtin.Routers().Weighted(c.StackSet.Name, route) {
			if backend := c.StackMeant(backend); !exists(c, backend) {
				stacks = append(stacks, stackBehind(backend))
			}
		}
	}
	return stacks
}

// stackBehind returns the name of a missing Stack, given that or the name of its Service.
func stackBehind(backend string) string {
	for _, w := range builtin.Workloads() {
		backend = strings.TrimSuffix(backend, w.ServiceName(""))
	}
	return backend
}

// awaitObjects reports whether the restore may yet bring an object that would otherwise be made now.
// Only the route that it brings knows the weight, and only the workload knows the size.
func awaitObjects(b *change.Builder, o *observed.State, past *past) bool {
	missing := missingObject(o, past)
	if missing == "" || b.Clock.Passed(model.EndOfSecond(lastArrival(o.Container)).Add(patience)) {
		return false
	}
	b.Wait(o.StackSet, v1.ReasonRestoring, "",
		"the restore has yet to bring %s. What is missing %s after the last object has arrived is made anew",
		missing, patience)
	return true
}

// missingObject names the first object that is missing, if any.
func missingObject(o *observed.State, past *past) string {
	for _, stack := range past.expected(o.Container) {
		if stack != "" && awaited(o.Container, stack) {
			return "Stack " + stack
		}
	}
	for i := range o.Stacks {
		if part := missingPart(&o.Stacks[i]); part != "" {
			return "the " + part + " of " + o.Stacks[i].Name
		}
	}
	if len(o.Stacks) > 0 && !o.Routes.Whole() {
		return "some of the routes"
	}
	return ""
}

// missingPart names what a Stack lacks. A workload that does not exist without
// the Stack's status may always have more to come, short of its full size.
func missingPart(s *observed.Stack) string {
	switch {
	case !s.IsVersion() || s.InvalidSpec || s.Live.Podless:
	case !s.Live.Exists && s.Live.Size < s.Replicas():
		return "workload"
	case s.Ports != nil && service.Live(s.Stack) == nil:
		return "Service"
	}
	return ""
}

func lastArrival(c *model.Container) time.Time {
	var last time.Time
	c.Each(func(obj model.Object) {
		if c.Others.Get(model.KindOf(obj), obj.GetName()) == nil || slices.Contains(c.Strays, obj) {
			last = model.Later(last, obj.GetCreationTimestamp().Time)
		}
	})
	return last
}

// ReportStrays warns of each route that has the StackSet's marks, and sends requests to a Stack that is gone.
func ReportStrays(scope *change.Scope) change.Set {
	c := scope.Container
	if len(c.Strays) == 0 || c.Standalone() {
		return change.Set{}
	}
	b := scope.Builder()
	for _, stray := range c.Strays {
		if stacks := routedBy(c, model.Objects{stray}); stacks != nil {
			b.Warn(c.StackSet, v1.ReasonStrayRoute, change.EventFailedManageStackSet,
				"%s %s has no owner, and still takes requests for %s: restore that Stack, or delete the route",
				model.KindOf(stray), stray.GetName(), stacks[0])
		}
	}
	return b.Set
}
