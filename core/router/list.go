package router

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// List is all the routers. Where two name a port or carry weights, the earlier one has the say.
type List []Router

// Port returns the Service port that some routing blocks send traffic to.
func (l List) Port(routing *v1.Routing) (intstr.IntOrString, bool) {
	for _, r := range l {
		if port, asked := r.Port(routing); asked {
			return port, true
		}
	}
	return intstr.IntOrString{}, false
}

// StackPort returns a Stack's own backend port, or else its StackSet's. An arm has only its own.
func (l List) StackPort(c *model.Container, s *model.Stack) (intstr.IntOrString, bool) {
	if port, has := l.Port(&s.Spec.Routing); has || s.IsArm() {
		return port, has
	}
	return l.Port(&c.StackSet.Spec.Routing)
}

// Validate checks the routing blocks of a StackSet or Stack.
func (l List) Validate(routing *v1.Routing) error {
	if err := l.checkPortsAgree(routing); err != nil {
		return err
	}
	for _, r := range slices.Backward(l) {
		if err := r.Validate(routing); err != nil {
			return err
		}
	}
	return nil
}

// checkPortsAgree refuses routers side by side that lead to different ports. A port's name is not compared.
func (l List) checkPortsAgree(routing *v1.Routing) error {
	var first Router
	var agreed intstr.IntOrString
	for _, r := range l {
		port, asked := r.Port(routing)
		switch {
		case !asked || port.Type != intstr.Int || r.Traits().StatusOnly:
		case first == nil:
			first, agreed = r, port
		case port != agreed:
			return fmt.Errorf("%s.backendPort is %d but that of %s is %d: set them to the same number",
				anyOf(r.Fields()), port.IntVal, anyOf(first.Fields()), agreed.IntVal)
		}
	}
	return nil
}

// CheckLimits refuses blocks with lists that are too long to plan.
func (l List) CheckLimits(routing *v1.Routing) error {
	for _, r := range l {
		if err := r.CheckLimits(routing); err != nil {
			return err
		}
	}
	return nil
}

// CheckNew refuses blocks that a new Stack must not have.
func (l List) CheckNew(routing *v1.Routing) error {
	for _, r := range l {
		if err := r.CheckNew(routing); err != nil {
			return err
		}
	}
	return nil
}

// CheckName refuses a name for a new Stack if its routes would clash with those of another.
func (l List) CheckName(c *model.Container, stack string) error {
	for _, r := range l {
		if err := r.CheckName(c, stack); err != nil {
			return err
		}
	}
	return nil
}

// AskedFor reports whether any router is asked to route a Stack, whether or not it can.
func (l List) AskedFor(set *v1.StackSet, s *model.Stack) bool {
	return slices.ContainsFunc(l, func(r Router) bool {
		if r.Traits().PerStack {
			return hasBlock(&s.Spec.Routing, r)
		}
		return asks(set, r)
	})
}

// LongestStackSuffix returns the length of the longest StackSuffix that any router has.
func (l List) LongestStackSuffix() int {
	longest := 0
	for _, r := range l {
		longest = max(longest, len(r.Traits().StackSuffix))
	}
	return longest
}

// Fields names all routing blocks, as alternatives in a sentence.
func (l List) Fields() string { return l.fields(func(Traits) bool { return true }) }

func (l List) fields(counts func(Traits) bool) string {
	var fields []string
	for _, r := range l {
		if counts(r.Traits()) {
			fields = append(fields, r.Fields()...)
		}
	}
	return anyOf(fields)
}

// Remedy says what to do about a Stack that no route reaches.
func (l List) Remedy() string {
	var remedies []string
	for _, r := range l {
		if remedy := r.Traits().Remedy; remedy != "" {
			remedies = append(remedies, remedy)
		}
	}
	return "give " + strings.Join(remedies, ", or ")
}

// Routes reports whether a StackSet asks for any router. Without one it has no traffic to protect or to move.
func (l List) Routes(set *v1.StackSet) bool {
	return model.Routed(&set.Spec.Routing) || slices.ContainsFunc(l, func(r Router) bool { return r.AskedBy(set) })
}

func asks(set *v1.StackSet, r Router) bool { return hasBlock(&set.Spec.Routing, r) || r.AskedBy(set) }

func hasBlock(routing *v1.Routing, r Router) bool {
	_, has := r.Port(routing)
	return has
}

// anyOf joins words as "a, b or c".
func anyOf(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
