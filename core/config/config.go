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

// CheckNames refuses configuration that could be another Stack's, since it is deleted with its owner.
func CheckNames(options *model.Options, stack string, items []v1.ConfigurationResource) error {
	if !options.ConfigMaps && !options.Secrets {
		return nil
	}
	for i := range items {
		if _, name := model.Configuration(&items[i]); !namedAfter(name, stack) {
			return misnamed(i, name, stack)
		}
	}
	return nil
}

func namedAfter(name, stack string) bool {
	rest, prefixed := strings.CutPrefix(name, stack)
	return prefixed && (rest == "" || rest[0] == '-' || rest[0] == '.')
}

func misnamed(position int, name, stack string) error {
	return fmt.Errorf("configurationResources[%d] is named %q: name it %s, or start its name with %s-", position, name, stack, stack)
}

// Provide plans a Stack's configuration, and returns the step that its pods wait for.
func Provide(b *change.Builder, s *model.Stack) change.Step {
	var all change.Step
	var seen []model.Key
	for i := range s.Spec.ConfigurationResources {
		item := &s.Spec.ConfigurationResources[i]
		kind, name := model.Configuration(item)
		key := model.Key{Kind: kind, Name: name}
		if kind == "" || slices.Contains(seen, key) {
			continue
		}
		seen = append(seen, key)
		topic := change.Topic(kind)
		if off := b.Container.Off(kind); off != "" {
			b.Warn(s.Stack, v1.ReasonConfigurationIgnored, topic.Failure(), "spec.configurationResources[%d] is ignored. %s", i, off)
			continue
		}
		family := b.Container.Family(s)
		switch owned := s.Owned.Get(kind, name); {
		case owned == nil && share(b, s, item):
		case kind == model.KindCredentials:
			all = all.And(credentials(b, s, i))
		case owned == nil && !namedAfter(name, family):
			all = all.And(b.Stall(s.Stack, v1.ReasonInvalidSpec, topic.Failure(), "spec.%v", misnamed(i, name, family)))
		case item.ConfigMap != nil && item.ConfigMap.Name != "":
			all = all.And(inline(b, s, item.ConfigMap, owned))
		case owned == nil:
			all = all.And(adopt(b, s, kind, name))
		}
	}
	return all
}

// share makes a Stack a further owner of what another Stack of its version has, so that it lasts as long
// as any of them. It reports whether that is the case. The content stays the first owner's to set.
func share(b *change.Builder, s *model.Stack, item *v1.ConfigurationResource) bool {
	c := b.Container
	kind, name := model.Configuration(item)
	live := c.Others.Get(kind, name)
	if live == nil {
		return false
	}
	parent, _ := model.Parent(live)
	first := slices.IndexFunc(c.Stacks, func(other model.Stack) bool { return other.UID == parent.UID && c.Family(&other) == c.Family(s) })
	if first < 0 {
		return false
	}
	if !slices.ContainsFunc(c.Stacks[first].Spec.ConfigurationResources, func(other v1.ConfigurationResource) bool { return reflect.DeepEqual(&other, item) }) {
		b.Warn(s.Stack, v1.ReasonConfigurationIgnored, change.Topic(kind).Failure(),
			"%s %s is shared with %s, and keeps the content that it has: give it a new name, or change the version", kind, name, c.Stacks[first].Name)
	}
	if !slices.ContainsFunc(live.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == s.UID }) {
		change.Edit(b, model.StubOf(live), change.Desired{Owner: s.Stack, Topic: change.Topic(kind)}, func(want *model.Stub) {
			want.OwnerReferences = append(slices.Clip(want.OwnerReferences), model.Reference(s.Stack))
		})
	}
	return true
}

func inline(b *change.Builder, s *model.Stack, item *v1.InlineConfigMap, owned model.Object) change.Step {
	// Only one that the controller made is held whole. Any other of that name is the user's.
	live, made := owned.(*corev1.ConfigMap)
	if !made && (owned != nil || b.Container.Others.Get(model.KindConfigMap, item.Name) != nil) {
		return change.Step{}
	}
	desired := change.Desired{Name: item.Name, Owner: s.Stack, Topic: change.TopicConfigMap, Labels: s.Labels}
	desired.Drifted = made && !maps.Equal(live.Data, item.Data)
	return change.Sync(b, live, desired, func(want *corev1.ConfigMap) { want.Data = item.Data })
}

// adopt makes a Stack the owner of an object that it refers to. The data is never touched.
func adopt(b *change.Builder, s *model.Stack, kind model.Kind, name string) change.Step {
	topic := change.Topic(kind)
	other := b.Container.Others.Get(kind, name)
	if other == nil {
		return b.Stall(s.Stack, v1.ReasonConfigurationMissing, topic.Failure(), "%s %s in spec.configurationResources does not exist: create it", kind, name)
	}
	live, bare := other.(*model.Stub)
	if !bare || len(live.OwnerReferences) > 0 {
		return b.Stall(s.Stack, v1.ReasonNameTaken, topic.Failure(), "%s %s in spec.configurationResources has another owner: give the Stack a copy of its own", kind, name)
	}
	// The object is there for the pods to use, so they need not wait for this.
	change.Edit(b, live, change.Desired{Owner: s.Stack, Topic: topic}, func(want *model.Stub) {
		want.OwnerReferences = []metav1.OwnerReference{model.Reference(s.Stack)}
		want.Labels = change.Overlay(s.Labels, live.Labels)
		want.Annotations = change.Overlay(map[string]string{v1.AnnotationStackGeneration: strconv.FormatInt(s.Generation, 10)}, live.Annotations)
	})
	return change.Step{}
}

func credentials(b *change.Builder, s *model.Stack, position int) change.Step {
	const topic, tokenVersion = change.TopicCredentials, "v2"
	item := s.Spec.ConfigurationResources[position].PlatformCredentialsSet
	application, labelled := s.Labels[v1.LabelApplication]
	switch {
	case item.Tokens == nil:
		return b.Stall(s.Stack, v1.ReasonInvalidSpec, topic.Failure(), "spec.configurationResources[%d].platformCredentialsSet lacks tokens: list those it needs", position)
	case !labelled:
		return b.Stall(s.Stack, v1.ReasonInvalidSpec, topic.Failure(), "a PlatformCredentialsSet needs the label %q: add it to the Stack and its StackSet", v1.LabelApplication)
	}
	live := model.Find[*v1.PlatformCredentialsSet](s.Owned, item.Name)
	desired := change.Desired{Name: item.Name, Owner: s.Stack, Topic: topic, Labels: s.Labels}
	if live != nil {
		desired.Due = live.Spec.Application != application
		desired.Drifted = live.Spec.TokenVersion != tokenVersion ||
			!maps.EqualFunc(live.Spec.Tokens, item.Tokens, func(a, b v1.Token) bool { return slices.Equal(a.Privileges, b.Privileges) })
	}
	return change.Sync(b, live, desired, func(want *v1.PlatformCredentialsSet) {
		want.Spec.Application, want.Spec.TokenVersion, want.Spec.Tokens = application, tokenVersion, item.Tokens
	})
}
