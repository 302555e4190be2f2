package behaviour_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	keyRecord     = "stackset-controller.zalando.org/release-record"
	keyLostStacks = "stackset-controller.zalando.org/lost-stacks"
)

// elsewhere returns an empty cluster to restore into.
func (f *fixture) elsewhere() *fixture {
	other := newFixture(f.t)
	other.Simulation = f.Elsewhere(sim.Config{Options: f.Options})
	return other
}

// restored returns a cluster into which a backup was restored at once, less the objects of some kinds.
func (f *fixture) restored(without ...model.Kind) *fixture {
	f.t.Helper()
	other := f.elsewhere()
	other.restore(slices.DeleteFunc(f.Backup(), func(obj model.Object) bool {
		return slices.Contains(without, model.KindOf(obj))
	}))
	return other
}

func (f *fixture) restore(backup model.Objects) {
	f.t.Helper()
	for _, obj := range backup {
		f.Restore(obj)
	}
	f.settle()
}

// restoreShuffled lets the controller make a pass after some of the objects.
func (f *fixture) restoreShuffled(backup model.Objects, random *rand.Rand) {
	random.Shuffle(len(backup), func(i, j int) { backup[i], backup[j] = backup[j], backup[i] })
	for _, obj := range backup {
		f.Restore(obj)
		if random.IntN(len(backup)) < 12 {
			f.Step()
		}
	}
}

// split parts a backup into the objects that have some text in their names, and the rest.
func split(backup model.Objects, text string) (named, rest model.Objects) {
	for _, obj := range backup {
		if strings.Contains(obj.GetName(), text) {
			named = append(named, obj)
		} else {
			rest = append(rest, obj)
		}
	}
	return named, rest
}

// withMendedOwners restores the cluster as a tool does that gives each object the new UID of its owner.
func (f *fixture) withMendedOwners(keepStatus bool) *fixture {
	f.t.Helper()
	other, old := f.elsewhere(), f.All()
	for _, obj := range f.Backup() {
		obj.SetUID("new-" + old.Get(model.KindOf(obj), obj.GetName()).GetUID())
		owners := slices.Clone(old.Get(model.KindOf(obj), obj.GetName()).GetOwnerReferences())
		for i := range owners {
			owners[i].UID = "new-" + owners[i].UID
		}
		obj.SetOwnerReferences(owners)
		if set, isSet := obj.(*v1.StackSet); isSet && keepStatus {
			set.Status = f.set().Status
		}
		other.Restore(obj)
	}
	other.settle()
	return other
}

// orphanAndApply deletes the StackSet with --cascade=orphan, and applies its manifest again.
func (f *fixture) orphanAndApply(options ...sim.Option) {
	f.t.Helper()
	old := f.set()
	manifest := &v1.StackSet{Spec: *old.Spec.DeepCopy()}
	manifest.Name, manifest.Labels, manifest.Annotations = old.Name, old.Labels, maps.Clone(old.Annotations)
	delete(manifest.Annotations, keyRecord)
	for _, option := range options {
		option(manifest)
	}
	f.Orphan(model.KindStackSet, sim.App)
	f.settle()
	f.Put(manifest)
	f.settle()
}

// disturbances lists the applied writes from some on that have restarted, resized or rerouted anything.
func (f *fixture) disturbances(from int, exceptions ...func(*change.Write) bool) (writes []string) {
	for _, sent := range f.Sent[from:] {
		excepts := func(exception func(*change.Write) bool) bool { return exception(&sent.Write) }
		if sent.Result == change.Applied && disturbs(&sent.Write) && !slices.ContainsFunc(exceptions, excepts) {
			writes = append(writes, fmt.Sprint(sent.Verb, " ", sent.Key().Kind, " ", sent.Key().Name))
		}
	}
	return writes
}

func disturbs(w *change.Write) bool {
	if w.Verb != change.Update {
		return w.Verb != change.UpdateStatus
	}
	specOf := func(obj model.Object) string {
		if group, is := obj.(*rgv1.RouteGroup); is { // A central one lists the Stacks without weight too.
			return fmt.Sprint(group.Spec.DefaultBackends, group.Spec.Routes)
		}
		var parts struct{ Spec json.RawMessage }
		_ = json.Unmarshal(change.Encode(obj), &parts) // It was just encoded.
		return string(parts.Spec) + obj.GetAnnotations()[keyPredicate] + obj.GetAnnotations()[keyWeights]
	}
	return specOf(w.Live) != specOf(w.Want)
}

// wantOwned checks that every object has an owner again, but for those that never have one.
func (f *fixture) wantOwned() {
	f.t.Helper()
	for _, obj := range f.All() {
		kind := model.KindOf(obj)
		free := kind == model.KindStackSet || kind == model.KindTemplate || kind == groups.KindClaim
		if len(obj.GetOwnerReferences()) == 0 != free {
			f.t.Errorf("%s %s has the owners %v", kind, obj.GetName(), obj.GetOwnerReferences())
		}
	}
}
