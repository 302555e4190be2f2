package invariants

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type object interface {
	runtime.Object
	metav1.Object
}

// cluster turns puts and deletes into the changes that a Checker is fed.
type cluster struct {
	*Checker
	now        time.Time
	objects    map[string]object
	violations []Violation
	// we write as the controller, and they as anybody else.
	we, they actor
}

type actor struct {
	*cluster
	controller bool
}

func newCluster(options Options) *cluster {
	c := &cluster{Checker: New(options), now: time.Unix(1e9, 0), objects: map[string]object{}}
	c.we, c.they = actor{c, true}, actor{c, false}
	return c
}

func keyOf(o object) string { return fmt.Sprintf("%T %s", o, o.GetName()) }

func (c *cluster) wait(d time.Duration) { c.now = c.now.Add(d) }

func (a actor) observe(old, next runtime.Object) {
	a.violations = append(a.violations, a.Observe(Change{Old: old, New: next, ByController: a.controller, At: a.now})...)
}

func (a actor) put(objects ...object) {
	for _, o := range objects {
		a.observe(a.objects[keyOf(o)], o)
		a.objects[keyOf(o)] = o
	}
}

func (a actor) delete(objects ...object) {
	for _, o := range objects {
		a.observe(a.objects[keyOf(o)], nil)
		delete(a.objects, keyOf(o))
	}
}

// edit changes a copy of the stored object that has the type and name of like.
func edit[T object](a actor, like T, change func(T)) {
	next := a.objects[keyOf(like)].DeepCopyObject().(T)
	change(next)
	a.put(next)
}

// start makes a StackSet with the ready Stacks a, b and c, and no routes.
func (c *cluster) start(routing v1.Routing) {
	c.they.put(stackSet(routing))
	for _, name := range []string{"a", "b", "c"} {
		c.we.put(stackOf(name, routing), service(name), deployment(name, 3, 3))
	}
}

// halves starts with Ingress segments that give half to a, half to b and nothing to c.
func (c *cluster) halves() {
	c.start(viaIngress)
	c.we.put(segment("a", 0, .5), segment("b", .5, 1), segment("c", 0, 0))
}

// halvesOfBoth is halves with a RouteGroup beside each Ingress.
func (c *cluster) halvesOfBoth() {
	c.start(viaBoth)
	c.we.put(segment("a", 0, .5), groupSegment("a", 0, .5), segment("b", .5, 1), groupSegment("b", .5, 1))
}

func (c *cluster) crash(stacks ...string) {
	for _, name := range stacks {
		c.they.put(deployment(name, 3, 0))
	}
}

// scenario plays writes. Each line of want is one violation, as "Invariant: part of the message".
type scenario struct {
	options Options
	play    func(c *cluster)
	want    string
}

func run(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			c := newCluster(s.options)
			s.play(c)
			matches := slices.EqualFunc(
				c.violations,
				slices.Collect(strings.Lines(s.want)),
				func(v Violation, line string) bool {
					invariant, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
					return v.Invariant == Invariant(invariant) && strings.Contains(v.Message, text)
				},
			)
			if !matches {
				t.Errorf("got %q, want %q", c.violations, s.want)
			}

			for _, key := range slices.Sorted(maps.Keys(c.objects)) {
				c.they.delete(c.objects[key])
			}
			left := len(c.families) + len(c.stacks) + len(c.experiments) + len(c.byDeployment) + len(c.services) +
				len(c.referents) + len(c.userServices)
			if left > 0 {
				t.Errorf("%d entries outlive the objects", left)
			}
		})
	}
}
