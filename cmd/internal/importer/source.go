package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/cmd/internal/failure"
)

// Kind is a kind of object that the importer reads.
type Kind struct {
	Name, group, plural, short string
	// versions are the API versions that a file may use. A cluster is asked for the first.
	versions []string
	// schema returns a new value of the kind's Go type, to check a file against. It is nil if there is no such type.
	schema func(apiVersion string) any
}

func typed[T any](string) any { return new(T) }

func autoscalerSchema(apiVersion string) any {
	if apiVersion == "autoscaling/v1" {
		return new(autoscalingv1.HorizontalPodAutoscaler)
	}
	return new(autoscalingv2.HorizontalPodAutoscaler)
}

var (
	deployments = &Kind{
		Name: "Deployment", group: "apps", plural: "deployments", short: "deploy",
		versions: []string{"v1"}, schema: typed[appsv1.Deployment],
	}
	cloneSets = &Kind{
		Name: "CloneSet", group: "apps.kruise.io", plural: "clonesets", short: "clone",
		versions: []string{"v1alpha1"},
	}
	leaderWorkerSets = &Kind{
		Name: "LeaderWorkerSet", group: "leaderworkerset.x-k8s.io", plural: "leaderworkersets", short: "lws",
		versions: []string{"v1"},
	}
	rollouts = &Kind{
		Name: "Rollout", group: "argoproj.io", plural: "rollouts", short: "ro",
		versions: []string{"v1alpha1"},
	}
	services = &Kind{
		Name: "Service", plural: "services",
		versions: []string{"v1"}, schema: typed[corev1.Service],
	}
	autoscalers = &Kind{
		Name: "HorizontalPodAutoscaler", group: "autoscaling", plural: "horizontalpodautoscalers",
		versions: []string{"v2", "v2beta2", "v1"}, schema: autoscalerSchema,
	}
	ingresses = &Kind{
		Name: "Ingress", group: "networking.k8s.io", plural: "ingresses",
		versions: []string{"v1"}, schema: typed[networkingv1.Ingress],
	}
	httpRoutes = &Kind{
		Name: "HTTPRoute", group: gwv1.GroupName, plural: "httproutes",
		versions: []string{"v1", "v1beta1"}, schema: typed[gwv1.HTTPRoute],
	}
	templates = &Kind{
		Name: "AnalysisTemplate", group: "argoproj.io", plural: "analysistemplates",
		versions: []string{"v1alpha1"},
	}
	clusterTemplates = &Kind{
		Name: "ClusterAnalysisTemplate", group: "argoproj.io", plural: "clusteranalysistemplates",
		versions: []string{"v1alpha1"},
	}
	stackSets = &Kind{
		Name: "StackSet", group: "zalando.org", plural: "stacksets",
		versions: []string{"v1"},
	}

	workloadKinds = []*Kind{deployments, cloneSets, leaderWorkerSets, rollouts}
	relatedKinds  = []*Kind{services, autoscalers, ingresses, httpRoutes, templates, clusterTemplates, stackSets}
	allKinds      = slices.Concat(workloadKinds, relatedKinds)
)

// Target names a workload. The zero value stands for the only one in the files.
type Target struct {
	kind *Kind
	name string
}

// ParseTarget reads KIND/NAME, with the kind as kubectl takes it.
func ParseTarget(text string) (Target, error) {
	typed, name, _ := strings.Cut(text, "/")
	for _, kind := range workloadKinds {
		word := strings.TrimSuffix(strings.ToLower(typed), "."+kind.group)
		if name != "" && slices.Contains([]string{strings.ToLower(kind.Name), kind.plural, kind.short}, word) {
			return Target{kind, name}, nil
		}
	}
	return Target{}, failure.Refuse(
		"%q is no workload: write deployment/NAME, cloneset/NAME, leaderworkerset/NAME or rollout/NAME", text)
}

// Source holds the objects of files, or lists those of a cluster when they are first needed.
type Source struct {
	list    func(*Kind) ([]document.Document, error)
	objects map[*Kind][]*object
	// others are the documents of kinds that are not read.
	others []*object
	err    error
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
		gvr := schema.GroupVersionResource{Group: kind.group, Version: kind.versions[0], Resource: kind.plural}
		resource := api.Resource(gvr)
		scoped := resource.Namespace(namespace)
		if kind == clusterTemplates {
			scoped = resource
		}
		list, err := scoped.List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		if err != nil {
			return nil, fmt.Errorf("cannot list %s, so the import might miss one: %w", kind.plural, err)
		}
		for _, item := range list.Items {
			name := kind.Name + "/" + item.GetName()
			documents = append(documents, document.Document{File: name, Line: 1, JSON: encode(item.Object)})
		}
		return documents, nil
	}}
}

// all returns the objects of a kind in a namespace, sorted by name. An object without a namespace is in every one.
func (s *Source) all(kind *Kind, namespace string) []*object {
	if _, listed := s.objects[kind]; !listed && s.list != nil && s.err == nil {
		var documents []document.Document
		documents, s.err = s.list(kind)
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
		if o.used || !o.live {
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
		key := o.namespace + "/" + o.String()
		if first, ok := seen[key]; ok && slices.Contains(allKinds, o.kind) {
			o.field.fail("%s is already at %s: keep one", o, first.Position())
		}
		seen[key] = o
	}
}

// findWorkloads returns the workloads that a target names. Without a target it returns all of them, except a
// Deployment that only lends its pod template to a Rollout.
func (s *Source) findWorkloads(target Target, namespace string) (found []*object) {
	var referenced []string
	// Going backward visits the Rollouts before the Deployments that they refer to.
	for _, kind := range slices.Backward(workloadKinds) {
		if target.kind != nil && target.kind != kind {
			continue
		}
		for _, o := range s.all(kind, namespace) {
			if kind == rollouts {
				referenced = append(referenced, o.at("spec", "workloadRef", "name").text())
			}
			partOfRollout := kind == deployments && slices.Contains(referenced, o.name)
			if o.name == target.name || (target.kind == nil && !partOfRollout) {
				found = append(found, o)
			}
		}
	}
	return found
}

// workload returns the one workload to import.
func (s *Source) workload(target Target, namespace string) (*object, error) {
	found := s.findWorkloads(target, namespace)
	if err := s.problem(); err != nil {
		return nil, err
	}
	switch {
	case len(found) > 1:
		var names []string
		for _, o := range found {
			names = append(names, strings.ToLower(o.kind.Name)+"/"+o.name)
		}
		return nil, failure.Refuse(
			"the files have several workloads: name one of %s, and pass --namespace if that is not enough",
			strings.Join(names, ", "))
	case len(found) == 1:
		return found[0], nil
	case target.kind != nil:
		return nil, failure.Refuse("there is no %s %q: check the name, and --namespace", target.kind.Name, target.name)
	}
	return nil, failure.Refuse("the files have no Deployment, CloneSet, LeaderWorkerSet or Argo Rollout: " +
		"check kind, apiVersion and --namespace")
}
