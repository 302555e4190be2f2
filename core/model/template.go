package model

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// TemplateVersion returns the version that a StackSet's template names.
func TemplateVersion(set *v1.StackSet) string {
	return cmp.Or(set.Spec.StackTemplate.Spec.Version, "default")
}

// PlainStackName returns the name of the first Stack of the template's version.
func PlainStackName(set *v1.StackSet) string { return set.Name + "-" + TemplateVersion(set) }

// CurrentVersion returns the version of the Stack that the template describes.
func (c *Container) CurrentVersion() string { return c.CurrentStack[len(c.StackSet.Name)+1:] }

// Family returns the name that the Stacks of one template version have in common.
func (c *Container) Family(s *Stack) string {
	if version, hashed := s.Annotations[v1.AnnotationTemplateVersion]; hashed && strings.HasPrefix(s.Name, c.StackSet.Name+"-"+version+"-") {
		return c.StackSet.Name + "-" + version
	}
	return s.Name
}

// currentVersion gives the first Stack of a version the plain name, so that turning NewStack on makes
// no Stack. A later edit finds the Stack with its content, or else names a new one after its hash.
func (c *Container) currentVersion() string {
	set, version := c.StackSet, TemplateVersion(c.StackSet)
	hashing := set.Spec.StackTemplate.OnChange == v1.OnChangeNewStack
	// Turning NewStack off must not fall back to the first Stack of the version, with its older content.
	if !hashing && !slices.ContainsFunc(c.Stacks, func(s Stack) bool { return s.Annotations[v1.AnnotationTemplateVersion] == version }) {
		return version
	}
	var family []*Stack
	for i := range c.Stacks {
		if s := &c.Stacks[i]; c.Family(s) == PlainStackName(set) {
			family = append(family, s)
		}
	}
	template, annotations := unscaled(Frozen(set)), set.Spec.StackTemplate.Metadata.Annotations
	// Comparing is much cheaper than hashing, and also serves a Stack that has no hash.
	for _, s := range family {
		if reflect.DeepEqual(template, unscaled(&s.Spec.Application)) && maps.Equal(annotations, s.templateAnnotations()) {
			return s.Name[len(set.Name)+1:]
		}
	}
	hash := HashTemplate(set).Content
	for _, s := range family {
		if s.TemplateHash().Content == hash {
			return s.Name[len(set.Name)+1:]
		}
	}
	observed, hashed := set.Status.ObservedStackVersion, version+"-"+hash
	switch {
	case hashing && (family != nil || observed == hashed):
		return hashed
	case slices.ContainsFunc(family, func(s *Stack) bool { return s.Name == set.Name+"-"+observed }):
		return observed
	}
	return version
}

// templateAnnotations returns the annotations that the Stack may have from its template.
func (s *Stack) templateAnnotations() map[string]string {
	annotations := maps.Clone(s.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "stackset-controller.zalando.org/") || key == v1.AnnotationForward
	})
	return annotations
}

// Frozen returns the template as a Stack holds it.
func Frozen(set *v1.StackSet) *v1.Application {
	application := &set.Spec.StackTemplate.Spec.Application
	// An autoscaler cannot scale a Stack that lacks the field.
	unsized := application.Group != nil && application.Replicas == nil
	if application.Service == nil && !unsized {
		return application
	}
	defaulted := *application
	if unsized {
		defaulted.Replicas = new(int32(1))
	}
	if application.Service == nil {
		return &defaulted
	}
	defaulted.Service = application.Service.DeepCopy()
	for i := range defaulted.Service.Ports {
		port := &defaulted.Service.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
	}
	return &defaulted
}

func unscaled(application *v1.Application) *v1.Application {
	return Rescaled(application, &v1.Application{})
}

// Rescaled returns an application with another's replicas, autoscaler and rolling update: all that is applied in place.
func Rescaled(application, from *v1.Application) *v1.Application {
	scaled := *application
	scaled.Replicas, scaled.Autoscaler = from.Replicas, from.Autoscaler
	if application.Group != nil {
		scaled.Group = new(*application.Group)
		scaled.Group.RollingUpdate = rollingUpdate(from)
	}
	return &scaled
}

func rollingUpdate(application *v1.Application) *v1.GroupRollingUpdate {
	if application.Group == nil {
		return nil
	}
	return application.Group.RollingUpdate
}

// TemplateHash identifies a template. It is stored in Stacks and is part of their names,
// so the same template must give the same hash in every later version of the controller.
type TemplateHash struct {
	// Content covers all but the version and what Scaling covers. It starts with a letter.
	Content string
	// Scaling covers what is applied in place.
	Scaling string
}

func (h TemplateHash) String() string { return h.Content + "." + h.Scaling }

// HashTemplate hashes a StackSet's template.
func HashTemplate(set *v1.StackSet) TemplateHash {
	application := Frozen(set)
	type content struct {
		Metadata v1.Metadata     `json:"metadata"`
		Spec     *v1.Application `json:"spec"`
	}
	type scaling struct {
		Replicas      *int32                 `json:"replicas"`
		Autoscaler    *v1.Autoscaler         `json:"autoscaler"`
		RollingUpdate *v1.GroupRollingUpdate `json:"rollingUpdate"`
	}
	return TemplateHash{
		Content: Hash(content{set.Spec.StackTemplate.Metadata, unscaled(application)}),
		Scaling: Hash(scaling{application.Replicas, application.Autoscaler, rollingUpdate(application)}),
	}
}

// TemplateHash returns the hash of the template that the Stack was made from, if it has one.
func (s *Stack) TemplateHash() TemplateHash {
	content, scaling, _ := strings.Cut(s.Annotations[v1.AnnotationTemplateHash], ".")
	return TemplateHash{content, scaling}
}

// Hash returns a letter and seven hex digits that identify the fields which are set in a value.
func Hash[T any](value T) string {
	encoded, err := json.Marshal(value)
	var tree any
	if decoder := json.NewDecoder(bytes.NewReader(encoded)); err == nil {
		decoder.UseNumber()
		err = decoder.Decode(&tree)
	}
	if err == nil {
		encoded, err = json.Marshal(withoutUnset(tree))
	}
	if err != nil {
		panic(err) // What was decoded from JSON encodes.
	}
	sum := sha256.Sum256(encoded)
	return "h" + hex.EncodeToString(sum[:4])[:7]
}

// withoutUnset drops what Go's types add to a user's text, which differs between versions of Kubernetes'
// libraries. Other empty objects stay, as an empty selector is not the same as none.
func withoutUnset(node any) any {
	switch node := node.(type) {
	case []any:
		for i := range node {
			node[i] = withoutUnset(node[i])
		}
	case map[string]any:
		for field, value := range node {
			object, isObject := withoutUnset(value).(map[string]any)
			if value == nil || isObject && len(object) == 0 && slices.Contains([]string{"metadata", "resources", "spec", "status"}, field) {
				delete(node, field)
			}
		}
	}
	return node
}
