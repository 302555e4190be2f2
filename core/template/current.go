package template

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CurrentVersion returns the version of the Stack that a container's template describes.
//
// Under onChange: NewStack a version has a family of Stacks. The first has the plain name, so that turning the
// setting on makes no Stack. An edit finds the Stack that has its content, or else names a new one after its hash.
func CurrentVersion(c *model.Container) string {
	set, version := c.StackSet, Version(c.StackSet)
	hashing := set.Spec.StackTemplate.OnChange == v1.OnChangeNewStack
	// Turning the setting off must not fall back to the first Stack of the family, with its older content.
	wasHashed := func(s model.Stack) bool { return s.Annotations[v1.AnnotationTemplateVersion] == version }
	if !hashing && !slices.ContainsFunc(c.Stacks, wasHashed) {
		return version
	}
	family := familyOf(c)
	if s := withSameContent(set, family); s != nil {
		return model.VersionOf(set.Name, s.Stack)
	}
	observed, hashed := set.Status.ObservedStackVersion, version+"-"+HashOf(set).Content
	switch {
	case hashing && (family != nil || observed == hashed):
		return hashed
	case slices.ContainsFunc(family, func(s *model.Stack) bool { return model.VersionOf(set.Name, s.Stack) == observed }):
		return observed
	}
	return version
}

func familyOf(c *model.Container) []*model.Stack {
	var family []*model.Stack
	for i := range c.Stacks {
		if s := &c.Stacks[i]; c.Family(s) == familyName(c.StackSet) {
			family = append(family, s)
		}
	}
	return family
}

// withSameContent returns the Stack that was made from the template's content, or nil.
func withSameContent(set *v1.StackSet, family []*model.Stack) *model.Stack {
	content, annotations := unscaled(Application(set)), set.Spec.StackTemplate.Metadata.Annotations
	// Comparing is much cheaper than hashing, and also serves a Stack that has no hash.
	for _, s := range family {
		if reflect.DeepEqual(content, unscaled(&s.Spec.Application)) && maps.Equal(annotations, annotationsIn(s)) {
			return s
		}
	}
	hash := HashOf(set).Content
	for _, s := range family {
		if HashIn(s).Content == hash {
			return s
		}
	}
	return nil
}

// ownPrefix starts the annotations that the controller writes or obeys, and that no template is expected to have.
const ownPrefix = "stackset-controller.zalando.org/"

// annotationsIn returns the annotations that a Stack may have from its template.
func annotationsIn(s *model.Stack) map[string]string {
	annotations := maps.Clone(s.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, ownPrefix) || key == v1.AnnotationForward
	})
	return annotations
}
