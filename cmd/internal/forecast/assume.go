package forecast

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// standInEndpoint is the endpoint that a stand-in for a template asks. No real endpoint can have this name.
const standInEndpoint = "(stand-in)"

// layOver puts the manifests into the index, with the configuration that they refer to.
func (r *run) layOver(manifests, configuration []*manifest) {
	inFiles := map[model.Key]bool{}
	for _, m := range configuration {
		inFiles[m.key] = true
	}
	referenced := map[model.Key]bool{}
	for _, m := range manifests {
		r.index.Put(m.stored)
		for _, key := range configurationOf(m.stored) {
			referenced[key] = true
			r.assumeConfiguration(key, inFiles[key])
		}
	}
	for _, m := range configuration {
		if !referenced[m.key] {
			r.report.passOver(m, "it is in no configurationResources")
		}
	}
}

// assumeConfiguration puts a stub of a ConfigMap or Secret into the index, unless it is there or is known to be absent.
func (r *run) assumeConfiguration(key model.Key, inFiles bool) {
	if r.index.Get(key) != nil {
		return
	}
	if !inFiles {
		if !r.mayExistUnseen(key) {
			return
		}
		r.report.note("%s is not in the files, and is taken to exist", refOf(key))
	}
	r.put(&model.Stub{TypeMeta: metav1.TypeMeta{Kind: string(key.Kind)}, ObjectMeta: metaOf(key)})
}

// configurationOf returns the ConfigMaps and Secrets that a StackSet refers to, and does not make.
func configurationOf(obj model.Object) []model.Key {
	set, ok := obj.(*v1.StackSet)
	if !ok {
		return nil
	}
	var keys []model.Key
	for _, item := range set.Spec.StackTemplate.Spec.ConfigurationResources {
		kind, name := config.ObjectOf(&item)
		referencedConfigMap := kind == model.KindConfigMap && item.ConfigMap == nil
		if referencedConfigMap || kind == model.KindSecret {
			keys = append(keys, keyOf(kind, set.Namespace, name))
		}
	}
	return keys
}

// references is what the experiments of an owner name. A Stack's name is empty where a field is not set.
type references struct {
	analyses []v1.AnalysisRef
	stacks   []string
}

func referencesOf(owner model.Object) references {
	switch owner := owner.(type) {
	case *v1.StackExperiment:
		stacks := []string{owner.Spec.Stable, owner.Spec.Candidate}
		for i := range owner.Spec.Arms {
			stacks = append(stacks, owner.Spec.Arms[i].StackName)
		}
		return references{analyses: owner.Spec.Analysis, stacks: stacks}
	case *v1.StackSet:
		if owner.Spec.Release != nil {
			return referencesOfRelease(owner.Spec.Release)
		}
	}
	return references{}
}

func referencesOfRelease(release *v1.Release) references {
	refs := references{analyses: slices.Concat(release.Analysis, ptr.Deref(release.Watch, v1.Watch{}).Analysis)}
	for _, step := range release.Steps {
		refs.analyses = append(refs.analyses, step.Analysis...)
		if step.Experiment == nil {
			continue
		}
		refs.analyses = append(refs.analyses, step.Experiment.Analysis...)
		for i := range step.Experiment.Arms {
			refs.stacks = append(refs.stacks, step.Experiment.Arms[i].StackName)
		}
	}
	return refs
}

// assume puts stand-ins into the index for what an owner names and the plan cannot see. It returns their keys.
func (r *run) assume(m *manifest) []model.Key {
	refs := referencesOf(m.stored)
	standIns := r.assumeTemplates(m.key.Namespace, refs.analyses)
	if r.Cluster != nil {
		return standIns
	}
	// The controller makes the StackSet's own Stack, so that one needs no stand-in.
	var ownStack string
	if set, ok := m.stored.(*v1.StackSet); ok {
		ownStack = template.PlainStackName(set)
		r.assumeTraffic(set)
	}
	for _, name := range refs.stacks {
		key := keyOf(model.KindStack, m.key.Namespace, name)
		if name == "" || name == ownStack || r.index.Get(key) != nil {
			continue
		}
		r.report.note("%s is taken to exist, and a made-up one stands in for it", refOf(key))
		standIns = append(standIns, r.put(standInStack(key)))
	}
	return standIns
}

// assumeTemplates puts stand-ins into the index for the templates that the user vouches for,
// or may not read. It returns their keys. Any other that is missing is left for the planner to refuse.
func (r *run) assumeTemplates(namespace string, uses []v1.AnalysisRef) []model.Key {
	const assumed = "is taken to exist, and its arguments are not checked"
	var standIns []model.Key
	for _, use := range uses {
		key := keyOf(model.TemplateKind(&use), namespace, use.Template)
		if r.index.Get(key) != nil {
			continue
		}
		switch {
		case slices.Contains(r.AssumedTemplates, key.Name):
			r.report.note("%s %s", refOf(key), assumed)
			standIns = append(standIns, r.put(standInTemplate(key, uses)))
		case r.Cluster == nil:
			r.report.note("%s is not in the files: add it with -f or, if it is only in the cluster, "+
				"pass --assume-template=%s", refOf(key), key.Name)
		case r.mayExistUnseen(key):
			r.report.note("you may not read %s, so it %s", refOf(key), assumed)
			standIns = append(standIns, r.put(standInTemplate(key, uses)))
		}
	}
	return standIns
}

// assumeTraffic leaves out the weights of what may be earlier versions, which an empty cluster lacks.
func (r *run) assumeTraffic(set *v1.StackSet) {
	planned := set.DeepCopy()
	planned.Spec.Traffic = slices.DeleteFunc(planned.Spec.Traffic, func(entry v1.DesiredTraffic) bool {
		own := model.IsNamedFor(entry.StackName, set.Name, template.Version(set))
		earlier := !own && strings.HasPrefix(entry.StackName, set.Name+"-")
		if earlier {
			r.report.note("only a cluster can tell whether Stack %s/%s exists, so its weight in spec.traffic is left out",
				set.Namespace, entry.StackName)
		}
		return earlier
	})
	r.index.Put(planned)
}

// put enters an object into the index as the server would store it, and returns its key.
func (r *run) put(obj model.Object) model.Key {
	r.index.Put(r.server.Store(nil, obj))
	return model.KeyOf(obj)
}

func metaOf(key model.Key) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}
}

// standInTemplate returns a template that takes the arguments of every use, and that can end a step.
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

// standInStack returns a Stack that has a value for every placeholder.
func standInStack(key model.Key) *v1.Stack {
	const name, port = "stand-in", 8080
	stack := &v1.Stack{ObjectMeta: metaOf(key)}
	stack.Labels = map[string]string{v1.LabelStackSet: name, v1.LabelStackVersion: name}
	stack.Spec.Routing = builtin.StandInRouting(name+".invalid", port)
	stack.Spec.PodTemplate.Spec.Containers = []corev1.Container{{
		Name:  name,
		Image: name,
		Ports: []corev1.ContainerPort{{ContainerPort: port}},
	}}
	return stack
}
