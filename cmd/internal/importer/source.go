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

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

// Kind is a kind of object that is read.
type Kind struct {
	Name, group, plural, short string
	// versions begins with the one that a cluster is asked for.
	versions []string
	// schema is set if all its fields are known.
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
	deployments      = &Kind{"Deployment", "apps", "deployments", "deploy", []string{"v1"}, typed[appsv1.Deployment]}
	cloneSets        = &Kind{"CloneSet", "apps.kruise.io", "clonesets", "clone", []string{"v1alpha1"}, nil}
	leaderWorkerSets = &Kind{"LeaderWorkerSet", "leaderworkerset.x-k8s.io", "leaderworkersets", "lws", []string{"v1"}, nil}
	rollouts         = &Kind{"Rollout", "argoproj.io", "rollouts", "ro", []string{"v1alpha1"}, nil}
	services         = &Kind{"Service", "", "services", "", []string{"v1"}, typed[corev1.Service]}
	autoscalers      = &Kind{"HorizontalPodAutoscaler", "autoscaling", "horizontalpodautoscalers", "", []string{"v2", "v2beta2", "v1"}, autoscalerSchema}
	ingresses        = &Kind{"Ingress", "networking.k8s.io", "ingresses", "", []string{"v1"}, typed[networkingv1.Ingress]}
	httpRoutes       = &Kind{"HTTPRoute", gwv1.GroupName, "httproutes", "", []string{"v1", "v1beta1"}, typed[gwv1.HTTPRoute]}
	templates        = &Kind{"AnalysisTemplate", "argoproj.io", "analysistemplates", "", []string{"v1alpha1"}, nil}
	clusterTemplates = &Kind{"ClusterAnalysisTemplate", "argoproj.io", "clusteranalysistemplates", "", []string{"v1alpha1"}, nil}
	stackSets        = &Kind{"StackSet", "zalando.org", "stacksets", "", []string{"v1"}, nil}

	workloadKinds = []*Kind{deployments, cloneSets, leaderWorkerSets, rollouts}
	allKinds      = append([]*Kind{services, autoscalers, ingresses, httpRoutes, templates, clusterTemplates, stackSets}, workloadKinds...)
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
	return Target{}, app.Refuse("%q is no workload: write deployment/NAME, cloneset/NAME, leaderworkerset/NAME or rollout/NAME", text)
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
		meta := d.Type()
		gvk := meta.GroupVersionKind()
		i := slices.IndexFunc(allKinds, func(kind *Kind) bool {
			return kind.Name == gvk.Kind && kind.group == gvk.Group && slices.Contains(kind.versions, gvk.Version)
		})
		if i >= 0 {
			s.objects[allKinds[i]] = append(s.objects[allKinds[i]], newObject(allKinds[i], d, false))
			continue
		}
		other := newObject(&Kind{Name: gvk.Kind}, d, false)
		other.problems = nil
		if gvk.Kind == "" || meta.APIVersion == "" {
			other.fail(d.Errorf("", "this is no Kubernetes object: give it apiVersion and kind, or leave the file out"))
		}
		for _, kind := range allKinds {
			// TCPRoute is a kind of its own, and two letters from HTTPRoute.
			if _, near := document.Misspelt(gvk.Kind, []string{kind.Name}); near && kind.group == gvk.Group && kind.Name != gvk.Kind && gvk.Kind != "TCPRoute" {
				other.at("kind").fail("is %q: did you mean %q?", gvk.Kind, kind.Name)
			}
		}
		other.leave("import does not read this kind of %s", meta.APIVersion)
		s.others = append(s.others, other)
	}
	return s
}

// FromCluster returns a Source that only lists. A kind that the cluster lacks has no objects.
func FromCluster(ctx context.Context, api dynamic.Interface, namespace string) *Source {
	return &Source{objects: map[*Kind][]*object{}, list: func(kind *Kind) (documents []document.Document, _ error) {
		resource := api.Resource(schema.GroupVersionResource{Group: kind.group, Version: kind.versions[0], Resource: kind.plural})
		scoped := resource.Namespace(namespace)
		if kind == clusterTemplates {
			scoped = resource
		}
		list, err := scoped.List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("cannot list %s, so the import might miss one: %w", kind.plural, err)
		}
		for _, item := range list.Items {
			documents = append(documents, document.Document{File: kind.Name + "/" + item.GetName(), Line: 1, JSON: encode(item.Object)})
		}
		return documents, nil
	}}
}

// all returns the objects of a kind by name. One that names no namespace is in any.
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

// each returns all that was read, in an order that does not depend on that of the files.
func (s *Source) each() (objects []*object) {
	for _, kind := range slices.Concat(workloadKinds, allKinds[:len(allKinds)-len(workloadKinds)]) {
		if s.objects[kind] != nil {
			objects = append(objects, s.all(kind, "")...)
		}
	}
	return append(objects, slices.SortedStableFunc(slices.Values(s.others), func(a, b *object) int { return strings.Compare(a.String(), b.String()) })...)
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
		return app.Refuse("%s", strings.Join(lines, "\n"))
	}
	return s.err
}

func (s *Source) refuseRepeats() {
	seen := map[string]*object{}
	for _, o := range s.each() {
		key := o.namespace + "/" + o.String()
		if first := seen[key]; first != nil && slices.Contains(allKinds, o.kind) {
			o.field.fail("%s is already at %s: keep one", o, first.Position())
		}
		seen[key] = o
	}
}

func (s *Source) workload(target Target, namespace string) (*object, error) {
	var found []*object
	var referenced, names []string
	for _, kind := range slices.Backward(workloadKinds) {
		if target.kind != nil && target.kind != kind {
			continue
		}
		for _, o := range s.all(kind, namespace) {
			if kind == rollouts {
				referenced = append(referenced, o.at("spec", "workloadRef", "name").text())
			}
			if o.name == target.name || target.kind == nil && (kind != deployments || !slices.Contains(referenced, o.name)) {
				found, names = append(found, o), append(names, strings.ToLower(kind.Name)+"/"+o.name)
			}
		}
	}
	switch err := s.problem(); {
	case err != nil:
		return nil, err
	case len(found) > 1:
		return nil, app.Refuse("the files have several workloads: name one of %s, and pass --namespace if that is not enough", strings.Join(names, ", "))
	case len(found) == 1:
		return found[0], nil
	case target.kind != nil:
		return nil, app.Refuse("there is no %s %q: check the name, and --namespace", target.kind.Name, target.name)
	}
	return nil, app.Refuse("the files have no Deployment, CloneSet, LeaderWorkerSet or Argo Rollout: check kind, apiVersion and --namespace")
}
