package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
)

// Source holds the objects of files, or lists those of a cluster when they are first needed.
type Source struct {
	list    func(*Kind) ([]document.Document, error)
	objects map[*Kind][]*object
	// others are the documents of kinds that are not read.
	others []*object
	// forbidden holds the optional kinds that the user may not list.
	forbidden []*Kind
	err       error
}

// FromFiles returns a Source of documents.
func FromFiles(documents []document.Document) *Source {
	s := &Source{objects: map[*Kind][]*object{}}
	for _, d := range documents {
		kind := kindOf(d)
		if kind == nil {
			s.others = append(s.others, newUnsupportedObject(d))
			continue
		}
		s.objects[kind] = append(s.objects[kind], newObject(kind, d, false))
	}
	return s
}

// kindOf returns the kind of a document, or nil if the importer does not read that kind or version.
func kindOf(d document.Document) *Kind {
	meta := d.Type()
	gvk := meta.GroupVersionKind()
	for _, kind := range allKinds {
		if kind.Name == gvk.Kind && kind.group == gvk.Group && slices.Contains(kind.versions, gvk.Version) {
			return kind
		}
	}
	return nil
}

// newUnsupportedObject returns an object that is omitted as a whole.
// It is an error only if the document has no kind, or its kind looks like a typo.
func newUnsupportedObject(d document.Document) *object {
	meta := d.Type()
	gvk := meta.GroupVersionKind()
	o := newObject(&Kind{Name: gvk.Kind}, d, false)
	o.problems = nil
	if gvk.Kind == "" || meta.APIVersion == "" {
		o.fail(d.Errorf("", "this is no Kubernetes object: give it apiVersion and kind, or leave the file out"))
	}
	for _, kind := range allKinds {
		_, similar := document.Misspelt(gvk.Kind, []string{kind.Name})
		// TCPRoute is only two letters from HTTPRoute, but it is a kind of its own.
		if similar && kind.group == gvk.Group && kind.Name != gvk.Kind && gvk.Kind != "TCPRoute" {
			o.at("kind").fail("is %q: did you mean %q?", gvk.Kind, kind.Name)
		}
	}
	o.omit("import does not read this kind of %s", meta.APIVersion)
	return o
}

// FromCluster returns a Source whose only requests are lists. A kind that the cluster lacks has no objects.
func FromCluster(ctx context.Context, api dynamic.Interface, namespace string) *Source {
	return &Source{objects: map[*Kind][]*object{}, list: func(kind *Kind) (documents []document.Document, _ error) {
		for _, version := range kind.versions {
			resource := api.Resource(schema.GroupVersionResource{Group: kind.group, Version: version, Resource: kind.plural})
			scoped := resource.Namespace(namespace)
			if kind.clusterScoped {
				scoped = resource
			}
			list, err := scoped.List(ctx, metav1.ListOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("cannot list %s, so the import might miss one: %w", kind.plural, err)
			}
			for _, item := range list.Items {
				name := kind.Name + "/" + item.GetName()
				documents = append(documents, document.Document{File: name, Line: 1, JSON: encode(item.Object)})
			}
			break
		}
		return documents, nil
	}}
}

// all returns the objects of a kind in a namespace, sorted by name. An object without a namespace is in every one.
func (s *Source) all(kind *Kind, namespace string) []*object {
	if _, listed := s.objects[kind]; !listed && s.list != nil && s.err == nil {
		var documents []document.Document
		documents, s.err = s.list(kind)
		if kind.optional && apierrors.IsForbidden(s.err) {
			s.forbidden, s.err = append(s.forbidden, kind), nil
		}
		s.objects[kind] = nil
		for _, d := range documents {
			s.objects[kind] = append(s.objects[kind], newObject(kind, d, true))
		}
	}
	found := slices.DeleteFunc(slices.Clone(s.objects[kind]), func(o *object) bool {
		return namespace != "" && o.namespace != "" && o.namespace != namespace
	})
	slices.SortStableFunc(found, func(a, b *object) int { return strings.Compare(a.name, b.name) })
	return found
}

// each returns every object that was read so far, in an order that does not depend on the order of the files.
func (s *Source) each() (objects []*object) {
	for _, kind := range allKinds {
		if s.objects[kind] != nil {
			objects = append(objects, s.all(kind, "")...)
		}
	}
	others := slices.Clone(s.others)
	slices.SortStableFunc(others, func(a, b *object) int { return strings.Compare(a.String(), b.String()) })
	return append(objects, others...)
}

// problem returns what is wrong with the input so far.
func (s *Source) problem() error {
	var lines []string
	for _, o := range s.each() {
		if o.used || o.claimed || !o.live {
			lines = append(lines, o.problems...)
		}
	}
	if s.err == nil && lines != nil {
		return failure.Refuse("%s", strings.Join(lines, "\n"))
	}
	return s.err
}

// refuseDuplicates fails each object that the files define a second time.
func (s *Source) refuseDuplicates() {
	seen := map[string]*object{}
	for _, o := range s.each() {
		key := o.namespace + "/" + o.kind.group + "/" + o.String()
		if first, ok := seen[key]; ok && slices.Contains(allKinds, o.kind) {
			o.field.fail("%s is already at %s: keep one", o, first.Position())
		}
		seen[key] = o
	}
}
