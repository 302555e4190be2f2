package template

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/service"
	"github.com/stackshift-io/stackshift/core/workload"
)

// versionIsDistinct refuses a version that differs from that of a Stack only in dots and dashes.
func versionIsDistinct(c *model.Container) error {
	if other := c.FindStack(model.StackName(c.StackSet.Name, c.CurrentVersion())); other != nil {
		return fmt.Errorf("its name would be %s, which the Stack of version %s has, as dots become dashes: change %s",
			other.Name, model.VersionOf(c.StackSet.Name, other), versionField)
	}
	return nil
}

func nameFitsAService(c *model.Container) error {
	name := c.CurrentStack
	// Newer clusters let a Service's name start with a digit. The Service of an earlier version shows that this one does.
	hasService := func(s model.Stack) bool { return !s.IsArm() && service.Live(&s) != nil }
	switch {
	case len(name) > validation.DNS1123LabelMaxLength:
		return fmt.Errorf("the name has %d characters and a Service's may have %d: shorten %s or the StackSet's name",
			len(name), validation.DNS1123LabelMaxLength, versionField)
	case strings.Contains(name, "."):
		return fmt.Errorf("a Service's name may have no dot, and metadata.name is %q: rename the StackSet", c.StackSet.Name)
	case len(validation.IsDNS1123Subdomain(Version(c.StackSet))) > 0:
		return fmt.Errorf("%s is %.80q: use lower-case letters, digits, dashes and dots, with a letter or digit at each end",
			versionField, Version(c.StackSet))
	case unicode.IsDigit(rune(name[0])) && !slices.ContainsFunc(c.Stacks, hasService):
		return fmt.Errorf("a Service's name must start with a letter, and metadata.name is %q: rename the StackSet",
			c.StackSet.Name)
	}
	return nil
}

// nameFitsTheWorkload applies the workload's own limit, unless a Stack with as long a name shows that it does not hold.
func nameFitsTheWorkload(c *model.Container) error {
	workloads, length := builtin.Workloads(), len(c.CurrentStack)
	asked := workloads.Asked(&c.StackSet.Spec.StackTemplate.Spec.Application)
	traits := asked.Traits()
	disproves := func(s model.Stack) bool {
		return len(s.Name) > traits.MaxNameLength && asked.Observe(&s).Replicas > 0
	}
	limited := traits.MaxNameLength > 0 && c.Referent == nil
	if !limited || length <= traits.MaxNameLength || slices.ContainsFunc(c.Stacks, disproves) {
		return nil
	}
	return fmt.Errorf("the name has %d characters and a %s's may have %d, as a label of its pods has it with a hash: "+
		"shorten %s or the StackSet's name", length, traits.Name, traits.MaxNameLength, versionField)
}

// podNamesAreFree refuses a version whose pods would need the name of a pod of another, which may be serving.
func podNamesAreFree(c *model.Container) error {
	workloads := builtin.Workloads()
	asked := workloads.Asked(&c.StackSet.Spec.StackTemplate.Spec.Application)
	composite, is := asked.(workload.Composite)
	if !is {
		return nil
	}
	stack := newStack(c)
	for i := range c.Stacks {
		other := &c.Stacks[i]
		if name := composite.SharedName(stack, other.Stack); name != "" && workloads.For(other) == asked {
			return fmt.Errorf("it would need the name %s, and so does Stack %s: "+
				"choose another %s, such as one that ends in a letter", name, other.Name, versionField)
		}
	}
	return nil
}
