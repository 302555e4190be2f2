package forecast

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// standInEndpoint cannot be the name of a real one.
const standInEndpoint = "(stand-in)"

// layOver puts the manifests into the index, with the configuration that they refer to.
func (r *run) layOver(manifests, configuration []*manifest) {
	wanted := map[model.Key]bool{}
	for _, m := range manifests {
		r.index.Put(m.stored)
		for _, key := range configurationOf(m.stored) {
			wanted[key] = true
			written := slices.ContainsFunc(configuration, func(c *manifest) bool { return c.key == key })
			if r.index.Get(key) != nil || !written && !r.blind(key.Kind, key.Namespace) {
				continue
			}
			if !written {
				r.report.note("%s is not in the files, and is taken to exist", refOf(key))
			}
			r.put(&model.Stub{TypeMeta: metav1.TypeMeta{Kind: string(key.Kind)}, ObjectMeta: metaOf(key)})
		}
	}
	for _, c := range configuration {
		if !wanted[c.key] {
			r.report.passOver(c, "it is in no configurationResources")
		}
	}
}

// configurationOf returns the ConfigMaps and Secrets that a StackSet refers to, and does not make.
func configurationOf(obj model.Object) (keys []model.Key) {
	if set, is := obj.(*v1.StackSet); is {
		for _, item := range set.Spec.StackTemplate.Spec.ConfigurationResources {
			if kind, name := config.ObjectOf(&item); kind == model.KindSecret || kind == model.KindConfigMap && item.ConfigMap == nil {
				keys = append(keys, keyOf(kind, set.Namespace, name))
			}
		}
	}
	return keys
}

// references is what the experiments of an owner name.
type references struct {
	analyses []v1.AnalysisRef
	stacks   []string
}

func referencesOf(owner model.Object) (refs references) {
	if e, is := owner.(*v1.StackExperiment); is {
		refs = references{e.Spec.Analysis, []string{e.Spec.Stable, e.Spec.Candidate}}
		for i := range e.Spec.Arms {
			refs.stacks = append(refs.stacks, e.Spec.Arms[i].StackName)
		}
	} else if set, is := owner.(*v1.StackSet); is && set.Spec.Release != nil {
		refs.analyses = slices.Clone(set.Spec.Release.Analysis)
		for _, step := range set.Spec.Release.Steps {
			if refs.analyses = append(refs.analyses, step.Analysis...); step.Experiment != nil {
				refs.analyses = append(refs.analyses, step.Experiment.Analysis...)
				for i := range step.Experiment.Arms {
					refs.stacks = append(refs.stacks, step.Experiment.Arms[i].StackName)
				}
			}
		}
	}
	return refs
}

// assume puts stand-ins into the index for what an owner names and the plan cannot see. It returns their keys.
func (r *run) assume(m *manifest) (standIns []model.Key) {
	refs := referencesOf(m.stored)
	for _, ref := range refs.analyses {
		key := keyOf(model.TemplateKind(&ref), m.key.Namespace, ref.Template)
		switch {
		case r.index.Get(key) != nil:
			continue
		case slices.Contains(r.AssumedTemplates, key.Name):
			r.report.note("%s is taken to exist, and its arguments are not checked", refOf(key))
		case r.Cluster != nil && r.blind(key.Kind, key.Namespace):
			r.report.note("you may not read %s, so it is taken to exist, and its arguments are not checked", refOf(key))
		default:
			if r.Cluster == nil {
				r.report.note("%s is not in the files: add it with -f or, if it is only in the cluster, pass --assume-template=%s", refOf(key), key.Name)
			}
			continue
		}
		standIns = append(standIns, r.put(standInTemplate(key, refs.analyses)))
	}
	if r.Cluster != nil {
		return standIns
	}
	var own string
	if set, is := m.stored.(*v1.StackSet); is {
		own = template.PlainStackName(set)
		r.assumeTraffic(set)
	}
	for _, name := range refs.stacks {
		if key := keyOf(model.KindStack, m.key.Namespace, name); name != "" && name != own && r.index.Get(key) == nil {
			r.report.note("%s is taken to exist, and a made-up one stands in for it", refOf(key))
			standIns = append(standIns, r.put(standInStack(key)))
		}
	}
	return standIns
}

// assumeTraffic leaves out the weights of what may be earlier versions, which an empty cluster lacks.
func (r *run) assumeTraffic(set *v1.StackSet) {
	planned := set.DeepCopy()
	planned.Spec.Traffic = slices.DeleteFunc(planned.Spec.Traffic, func(entry v1.DesiredTraffic) bool {
		earlier := entry.StackName != template.PlainStackName(set) && strings.HasPrefix(entry.StackName, set.Name+"-")
		if earlier {
			r.report.note("only a cluster can tell whether Stack %s/%s exists, so its weight in spec.traffic is left out", set.Namespace, entry.StackName)
		}
		return earlier
	})
	r.index.Put(planned)
}

func (r *run) put(obj model.Object) model.Key {
	r.index.Put(r.server.Store(nil, obj))
	return model.KeyOf(obj)
}

func metaOf(key model.Key) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}
}

// standInTemplate takes the arguments of every use, and can end a step.
func standInTemplate(key model.Key, uses []v1.AnalysisRef) model.Object {
	given := map[string]string{}
	for _, use := range uses {
		maps.Copy(given, use.Args)
	}
	spec := v1.AnalysisSpec{Metrics: []v1.AnalysisMetric{builtin.StandInMetric(standInEndpoint)}}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		spec.Args = append(spec.Args, v1.Argument{Name: name, Value: new("")})
	}
	if key.Kind == model.KindClusterTemplate {
		return &v1.ClusterStackAnalysisTemplate{ObjectMeta: metaOf(key), Spec: spec}
	}
	return &v1.StackAnalysisTemplate{ObjectMeta: metaOf(key), Spec: spec}
}

// standInStack has a value for every placeholder.
func standInStack(key model.Key) *v1.Stack {
	const name, port = "stand-in", 8080
	stack := &v1.Stack{ObjectMeta: metaOf(key)}
	stack.Labels = map[string]string{v1.LabelStackSet: name, v1.LabelStackVersion: name}
	stack.Spec.Ingress = &v1.Ingress{Hosts: []string{name + ".invalid"}, BackendPort: intstr.FromInt32(port)}
	stack.Spec.PodTemplate.Spec.Containers = []corev1.Container{{Name: name, Image: name, Ports: []corev1.ContainerPort{{ContainerPort: port}}}}
	return stack
}
