package model

import (
	"strings"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A version may have dots, and the name of a Service or the label of a host may not. So a Stack's name has dashes in
// their place, and only its label has the version as it was written. stackset-controller leaves the dots in the name.

// StackName returns the name that a new Stack of a version gets.
func StackName(set, version string) string { return set + "-" + Undotted(version) }

// IsNamedFor reports whether a Stack has the name that either controller would give one of a version.
func IsNamedFor(stack, set, version string) bool {
	return stack == StackName(set, version) || stack == set+"-"+version
}

// Undotted returns a version as it stands in names.
func Undotted(version string) string { return strings.ReplaceAll(version, ".", "-") }

// VersionOf returns the version of one of a StackSet's Stacks. A label that does not fit the name does not count.
func VersionOf(set string, stack *v1.Stack) string {
	inName := strings.TrimPrefix(stack.Name, set+"-")
	if labelled := stack.Labels[v1.LabelStackVersion]; Undotted(labelled) == inName {
		return labelled
	}
	return inName
}

// StackOfVersion returns the name of a version's Stack, which need not exist. find returns a named Stack, or nil.
// If a Stack of another version has the name, as 1-4-2 has that of 1.4.2, the result is one that no object can have.
func StackOfVersion(set, version string, find func(name string) *v1.Stack) string {
	if strings.Contains(version, ".") && find(set+"-"+version) != nil {
		return set + "-" + version
	}
	name := StackName(set, version)
	if stack := find(name); stack != nil && VersionOf(set, stack) != version {
		return set + "@" + version
	}
	return name
}

// StackMeant returns the name of the Stack that a user means by a full name, whose version may have dots.
func StackMeant(set, name string, find func(name string) *v1.Stack) string {
	if !strings.Contains(name, ".") {
		return name
	}
	if version, ofSet := strings.CutPrefix(name, set+"-"); ofSet {
		return StackOfVersion(set, version, find)
	}
	return name
}

// FindStack returns the named Stack, or nil.
func (c *Container) FindStack(name string) *v1.Stack {
	if i, exists := c.StackIndex(name); exists {
		return c.Stacks[i].Stack
	}
	return nil
}

// StackMeant returns the name of the Stack that an entry of spec.traffic means.
func (c *Container) StackMeant(name string) string {
	return StackMeant(c.StackSet.Name, name, c.FindStack)
}
