package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
)

// Target names a workload, or the object that releases one. The zero value stands for all that there are.
type Target struct {
	// kinds has two entries for "rollout", which is a kind of both Argo and Kruise.
	kinds []*Kind
	name  string
}

// ParseTarget reads KIND/NAME, with the kind as kubectl takes it.
func ParseTarget(text string) (Target, error) {
	typed, name, _ := strings.Cut(text, "/")
	target := Target{name: name}
	for _, kind := range slices.Concat(workloadKinds, companionKinds) {
		word := strings.TrimSuffix(strings.ToLower(typed), "."+kind.group)
		if word != "" && slices.Contains([]string{strings.ToLower(kind.Name), kind.plural, kind.short}, word) {
			target.kinds = append(target.kinds, kind)
		}
	}
	if name == "" || target.kinds == nil {
		return Target{}, failure.Refuse("%q is no workload: write deployment/NAME, cloneset/NAME, "+
			"leaderworkerset/NAME, rollout/NAME or canary/NAME", text)
	}
	return target, nil
}

// application is what becomes one StackSet.
type application struct {
	workload *object
	// releaser has the strategy of the releases, if there is one. Argo's Rollout is both workload and releaser.
	releaser *object
}

func (a application) String() string { return cmp.Or(a.releaser, a.workload).String() }

// workloadRef returns the field by which an object names a workload that is another object.
func workloadRef(o *object) field {
	spec := o.at("spec")
	switch {
	case o.kind == canaries:
		return spec.at("targetRef")
	case o.kind == kruiseRollouts && spec.at("objectRef").isSet():
		return spec.at("objectRef", "workloadRef")
	}
	return spec.at("workloadRef")
}

func takeReference(ref field) {
	for _, name := range []string{"apiVersion", "kind", "name"} {
		ref.at(name).markTaken()
	}
}

func refersTo(ref field, o *object) bool {
	return ref.at("kind").text() == o.kind.Name && ref.at("name").text() == o.name &&
		(ref.object.namespace == o.namespace || ref.object.namespace == "" || o.namespace == "")
}

// referrer returns the first object of some kinds that names a workload, or nil.
func (s *Source) referrer(workload *object, kinds ...*Kind) *object {
	if workload.kind != deployments && workload.kind != cloneSets {
		return nil
	}
	for _, kind := range kinds {
		for _, o := range s.all(kind, workload.namespace) {
			if refersTo(workloadRef(o), workload) {
				return o
			}
		}
	}
	return nil
}

// applicationOf returns the application of a workload or a releaser. It lacks the workload if that is not there.
func (s *Source) applicationOf(o *object) application {
	switch {
	case o.kind == rollouts:
		return application{o, o}
	case slices.Contains(workloadKinds, o.kind):
		return application{o, s.referrer(o, companionKinds...)}
	}
	ref := workloadRef(o)
	for _, kind := range []*Kind{deployments, cloneSets} {
		if ref.at("kind").text() != kind.Name {
			continue
		}
		for _, workload := range s.all(kind, o.namespace) {
			if refersTo(ref, workload) {
				return application{workload, o}
			}
		}
	}
	return application{releaser: o}
}

const (
	noWorkload = "names no Deployment or CloneSet that was found"
	madeBy     = "%s has made it"
)

// named returns the application that a target names.
func (s *Source) named(target Target, namespace string) ([]application, error) {
	var found []*object
	for _, kind := range target.kinds {
		if len(found) == 0 {
			found = slices.DeleteFunc(s.all(kind, namespace), func(o *object) bool { return o.name != target.name })
		}
	}
	switch err := s.problem(); {
	case err != nil:
		return nil, err
	case len(found) == 0 && s.forbidden != nil:
		return nil, fmt.Errorf("cannot list %s.%s: ask for that right", s.forbidden[0].plural, s.forbidden[0].group)
	case len(found) == 0:
		return nil, failure.Refuse("there is no %s %q: check the name, and --namespace", target.kinds[0].Name, target.name)
	case len(found) > 1:
		return nil, failure.Refuse("the files have %s in several namespaces: pass --namespace", found[0])
	}
	app := s.applicationOf(found[0])
	if app.workload == nil {
		app.releaser.used = true
		workloadRef(app.releaser).fail("%s: no other kind can be imported, and files must include it", noWorkload)
	}
	return []application{app}, s.problem()
}

// everything returns all applications. It omits the workloads that are not the user's to replace.
func (s *Source) everything(namespace string) (apps []application, _ error) {
	var workloads []*object
	for _, kind := range workloadKinds {
		workloads = append(workloads, s.all(kind, namespace)...)
	}
	for _, o := range workloads {
		// The only workload of some files is as good as named.
		switch owner := s.maker(o); {
		case owner != "" && (o.live || len(workloads) > 1):
			o.omit(madeBy, owner)
		case s.referrer(o, rollouts) == nil:
			apps = append(apps, s.applicationOf(o))
		}
	}
	for _, kind := range companionKinds {
		for _, o := range s.all(kind, namespace) {
			if s.applicationOf(o).workload == nil {
				o.omit("it %s", noWorkload)
			}
		}
	}
	if err := s.problem(); err != nil || apps != nil {
		return apps, err
	}
	return nil, failure.Refuse("there is no Deployment, CloneSet, LeaderWorkerSet or Argo Rollout to import: " +
		"check kind, apiVersion and --namespace, and name a workload that has an owner")
}

// maker names the object whose controller has made a workload, if there is one.
func (s *Source) maker(workload *object) string {
	if owner := controllerOf(workload); owner != nil {
		return owner.Kind + "/" + owner.Name
	}
	for _, canary := range s.all(canaries, workload.namespace) {
		if workloadRef(canary).at("name").text()+primarySuffix == workload.name {
			return canary.String()
		}
	}
	return ""
}

func controllerOf(o *object) *metav1.OwnerReference {
	owners := peek[[]metav1.OwnerReference](o.at("metadata", "ownerReferences"))
	return metav1.GetControllerOf(&metav1.ObjectMeta{OwnerReferences: owners})
}
