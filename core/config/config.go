// Package config plans the ConfigMaps, Secrets and PlatformCredentialsSets that live as long as a Stack.
package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ObjectOf returns the kind and name of the object that an item stands for. Both are empty if the item names nothing.
func ObjectOf(item *v1.ConfigurationResource) (model.Kind, string) {
	switch {
	case isInline(item):
		return model.KindConfigMap, item.ConfigMap.Name
	case item.ConfigMapRef != nil && item.ConfigMapRef.Name != "":
		return model.KindConfigMap, item.ConfigMapRef.Name
	case item.SecretRef != nil && item.SecretRef.Name != "":
		return model.KindSecret, item.SecretRef.Name
	case item.PlatformCredentialsSet != nil && item.PlatformCredentialsSet.Name != "":
		return model.KindCredentials, item.PlatformCredentialsSet.Name
	}
	return "", ""
}

func isInline(item *v1.ConfigurationResource) bool {
	return item.ConfigMap != nil && item.ConfigMap.Name != ""
}

// CheckNames refuses configuration that could be another Stack's, since it is deleted with its owner.
func CheckNames(options *model.Options, stack string, items []v1.ConfigurationResource) error {
	if !options.Enabled(model.KindConfigMap) && !options.Enabled(model.KindSecret) {
		return nil
	}
	for i := range items {
		if _, name := ObjectOf(&items[i]); !namedAfter(name, stack) {
			return misnamed(i, name, stack)
		}
	}
	return nil
}

// namedAfter takes a Stack's name with the dots of its version, and accepts it with dashes in their place too.
func namedAfter(name, stack string) bool {
	rest, prefixed := strings.CutPrefix(name, stack)
	if !prefixed {
		rest, prefixed = strings.CutPrefix(name, model.Undotted(stack))
	}
	return prefixed && (rest == "" || rest[0] == '-' || rest[0] == '.')
}

func misnamed(position int, name, stack string) error {
	return fmt.Errorf("configurationResources[%d] is named %q: name it %s, or start its name with %s-",
		position, name, stack, stack)
}

// Plan plans a Stack's configuration, and returns the task that its pods wait for.
func Plan(b *change.Builder, s *model.Stack) change.Task {
	var all change.Task
	var seen []model.Key
	for i := range s.Spec.ConfigurationResources {
		it := item{b: b, s: s, position: i, spec: &s.Spec.ConfigurationResources[i]}
		it.kind, it.name = ObjectOf(it.spec)
		if key := (model.Key{Kind: it.kind, Name: it.name}); it.kind != "" && !slices.Contains(seen, key) {
			seen = append(seen, key)
			all = all.And(it.plan())
		}
	}
	return all
}

// item is one of a Stack's configurationResources.
type item struct {
	b        *change.Builder
	s        *model.Stack
	position int
	spec     *v1.ConfigurationResource
	kind     model.Kind
	name     string
}

func (it *item) intent() change.Intent {
	return change.Intent{Owner: it.s.Stack, Topic: change.Topic(it.kind)}
}

func (it *item) event() change.EventReason { return change.Topic(it.kind).Failure() }

// other returns the object of the item's name if the Stack is not its first owner, and else nil.
func (it *item) other() model.Object { return it.b.Container.Others.Get(it.kind, it.name) }

func (it *item) plan() change.Task {
	c := it.b.Container
	if off := c.Off(it.kind); off != "" {
		it.b.Warn(it.s.Stack, v1.ReasonConfigurationIgnored, it.event(),
			"spec.configurationResources[%d] is ignored. %s", it.position, off)
		return change.Task{}
	}
	owned := it.s.Owned.Get(it.kind, it.name)
	if sibling := it.siblingOwner(); owned == nil && sibling != nil {
		it.share(sibling)
		return change.Task{}
	}
	switch family := c.Family(it.s); {
	case it.kind == model.KindCredentials:
		return it.planCredentials()
	case owned == nil && !namedAfter(it.name, family):
		return it.b.Stall(it.s.Stack, v1.ReasonInvalidSpec, it.event(), "spec.%v", misnamed(it.position, it.name, family))
	case isInline(it.spec):
		return it.planInline(owned)
	case owned == nil:
		return it.adopt()
	}
	return change.Task{}
}

// siblingOwner returns the Stack of the same version that owns the item's object, or nil.
func (it *item) siblingOwner() *model.Stack {
	c, live := it.b.Container, it.other()
	if live == nil {
		return nil
	}
	parent, _ := c.Options.Kinds.Parent(live)
	for i := range c.Stacks {
		if other := &c.Stacks[i]; other.UID == parent.UID && c.Family(other) == c.Family(it.s) {
			return other
		}
	}
	return nil
}

// share makes the Stack a further owner of a sibling's object, so that
// it lasts as long as any of them. The content stays the first owner's to set.
func (it *item) share(sibling *model.Stack) {
	sameItem := func(other v1.ConfigurationResource) bool { return reflect.DeepEqual(&other, it.spec) }
	if !slices.ContainsFunc(sibling.Spec.ConfigurationResources, sameItem) {
		it.b.Warn(it.s.Stack, v1.ReasonConfigurationIgnored, it.event(),
			"%s %s is shared with %s, and keeps the content that it has: give it a new name, or change the version",
			it.kind, it.name, sibling.Name)
		it.reportIgnored("is shared with Stack " + sibling.Name + ": give it a new name")
	}
	live := it.other()
	isStack := func(owner metav1.OwnerReference) bool { return owner.UID == it.s.UID }
	if !slices.ContainsFunc(live.GetOwnerReferences(), isStack) {
		change.Edit(it.b, model.StubOf(live), it.intent(), func(want *model.Stub) {
			want.OwnerReferences = append(slices.Clip(want.OwnerReferences), model.Reference(it.s.Stack))
		})
	}
}

// reportIgnored tells the StackSet that its template's item has no effect, if the Stack is the template's.
func (it *item) reportIgnored(why string) {
	if c := it.b.Container; it.s.Name == c.CurrentStack {
		it.b.Warn(c.StackSet, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
			"the content of spec.stackTemplate.spec.configurationResources[%d] has no effect, as %s %s %s",
			it.position, it.kind, it.name, why)
	}
}

func (it *item) planInline(owned model.Object) change.Task {
	// The cache holds a ConfigMap whole only if the controller made it. Any other of that name is the user's.
	live, made := owned.(*corev1.ConfigMap)
	if !made && (owned != nil || it.other() != nil) {
		return change.Task{}
	}
	data := it.spec.ConfigMap.Data
	desired := change.ForStack(it.s, it.name, change.TopicConfigMap)
	desired.Drifted = made && !maps.Equal(live.Data, data)
	return change.Sync(it.b, live, desired, func(want *corev1.ConfigMap) { want.Data = data })
}

// adopt makes the Stack the owner of an object that it refers to. The data is never touched.
func (it *item) adopt() change.Task {
	s := it.s
	if it.other() == nil {
		return it.b.Stall(s.Stack, v1.ReasonConfigurationMissing, it.event(),
			"%s %s in spec.configurationResources does not exist: create it", it.kind, it.name)
	}
	live, isStub := it.other().(*model.Stub)
	if !isStub || len(live.OwnerReferences) > 0 {
		return it.b.Stall(s.Stack, v1.ReasonNameTaken, it.event(),
			"%s %s in spec.configurationResources has another owner: give the Stack a copy of its own", it.kind, it.name)
	}
	generation := map[string]string{v1.AnnotationStackGeneration: strconv.FormatInt(s.Generation, 10)}
	change.Edit(it.b, live, it.intent(), func(want *model.Stub) {
		want.OwnerReferences = []metav1.OwnerReference{model.Reference(s.Stack)}
		want.Labels = change.Overlay(change.Untracked(s.Labels), live.Labels)
		want.Annotations = change.Overlay(generation, live.Annotations)
	})
	// The object is there for the pods to use, so they need not wait for the adoption.
	return change.Task{}
}
