package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The Stacks of one version are made from templates that give their items the same names. Where a new Stack's inline
// item has other content than the object of that name, it gets a copy whose name ends in the content's hash.
// The new name is written into the Stack's own spec, so whatever is made from that spec follows, an arm included.

// copySuffix ends the name of a copy.
var copySuffix = regexp.MustCompile(`^-h[0-9a-f]{7}$`)

// stem is what the names of an item's copies start with.
func stem(name string) string {
	const longest = validation.DNS1123SubdomainMaxLength - len("-h1234567")
	return strings.TrimRight(name[:min(len(name), longest)], "-.")
}

// isMade reports whether the controller makes an item's object, and so decides its content.
func isMade(item *v1.ConfigurationResource) bool {
	kind, _ := ObjectOf(item)
	return isInline(item) || kind == model.KindCredentials
}

// WithCopies returns the application for a further Stack of a version, in which each inline item that it cannot share
// has a name of its own. An item that no pod refers to keeps its name, as its readers would not find the copy.
func WithCopies(c *model.Container, application *v1.Application) *v1.Application {
	return renamed(application, func(item *v1.ConfigurationResource) string {
		kind, name := ObjectOf(item)
		if !c.Options.Enabled(kind) || !cannotShare(c, item) || !isReferredTo(application, kind, name) {
			return ""
		}
		return stem(name) + "-" + model.Hash(item)
	})
}

// WithCopiesOf returns a template's application with the names that one of its Stacks has for the inline items.
func WithCopiesOf(s *model.Stack, application *v1.Application) *v1.Application {
	if _, further := s.Annotations[v1.AnnotationTemplateVersion]; !further {
		return application
	}
	return renamed(application, func(item *v1.ConfigurationResource) string {
		kind, name := ObjectOf(item)
		for i := range s.Spec.ConfigurationResources {
			ownKind, own := ObjectOf(&s.Spec.ConfigurationResources[i])
			suffix, stemmed := strings.CutPrefix(own, stem(name))
			if ownKind == kind && stemmed && copySuffix.MatchString(suffix) && listed(application, kind, own) == nil {
				return own
			}
		}
		return ""
	})
}

// listed returns the item that counts for an object, which is the first to name it, or nil.
func listed(application *v1.Application, kind model.Kind, name string) *v1.ConfigurationResource {
	for i := range application.ConfigurationResources {
		item := &application.ConfigurationResources[i]
		if itsKind, itsName := ObjectOf(item); itsKind == kind && itsName == name {
			return item
		}
	}
	return nil
}

// cannotShare reports whether an item's name stands for other content, or for an object that is about to be collected.
func cannotShare(c *model.Container, item *v1.ConfigurationResource) bool {
	kind, name := ObjectOf(item)
	differs := func(s model.Stack) bool {
		other := listed(&s.Spec.Application, kind, name)
		return other != nil && (s.Leaving() || !reflect.DeepEqual(other, item))
	}
	if slices.ContainsFunc(c.Stacks, differs) {
		return true
	}
	live := c.Others.Get(kind, name)
	if live == nil {
		return false
	}
	_, owned := c.Options.Kinds.Parent(live)
	lists := func(s model.Stack) bool { return listed(&s.Spec.Application, kind, name) != nil }
	return owned && !slices.ContainsFunc(c.Stacks, lists)
}

// renamed gives inline items the names that a function returns, unless those are empty. It copies only if it must.
func renamed(application *v1.Application, nameFor func(*v1.ConfigurationResource) string) *v1.Application {
	result := application
	for i := range application.ConfigurationResources {
		item := &application.ConfigurationResources[i]
		kind, from := ObjectOf(item)
		if !isMade(item) || listed(application, kind, from) != item {
			continue
		}
		if to := nameFor(item); to != "" {
			if result == application {
				result = application.DeepCopy()
			}
			for _, name := range slices.Concat(itemNames(result, kind), references(result, kind)) {
				if *name == from {
					*name = to
				}
			}
		}
	}
	return result
}

// itemNames returns the names of an application's items of a kind that the controller can make.
func itemNames(application *v1.Application, kind model.Kind) []*string {
	var names []*string
	for i := range application.ConfigurationResources {
		switch item := &application.ConfigurationResources[i]; {
		case kind == model.KindCredentials && item.PlatformCredentialsSet != nil:
			names = append(names, &item.PlatformCredentialsSet.Name)
		case kind == model.KindConfigMap && isInline(item):
			names = append(names, &item.ConfigMap.Name)
		case kind == model.KindConfigMap && item.ConfigMapRef != nil:
			names = append(names, &item.ConfigMapRef.Name)
		}
	}
	return names
}

func isReferredTo(application *v1.Application, kind model.Kind, name string) bool {
	return slices.ContainsFunc(references(application, kind), func(other *string) bool { return *other == name })
}

// references returns the fields by which an application's pods name objects of a
// kind. They reach a PlatformCredentialsSet through the Secret of the same name.
func references(application *v1.Application, kind model.Kind) []*string {
	var found podReferences
	for _, pods := range builtin.Workloads().Templates(application) {
		found.inPod(&pods.Spec)
	}
	if kind == model.KindConfigMap {
		return found.configMaps
	}
	return found.secrets
}
