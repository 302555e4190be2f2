package deployment

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// revisionPlan is the planning of a referenced Deployment's ReplicaSets.
type revisionPlan struct {
	*change.Builder
	referent *model.Referent
	live     *appsv1.Deployment
	sets     replicaSets
	goal     workload.RevisionGoal
}

// PlanRevisions implements workload.Referable.
func (w Workload) PlanRevisions(b *change.Builder, goal workload.RevisionGoal) {
	c := b.Container
	p := revisionPlan{Builder: b, referent: c.Referent, live: referenced(c), sets: replicaSetsOf(c), goal: goal}
	goal.Loan.Settings = w.Terms().Hold
	held := loan.Borrow(b, p.live, goal.Loan)

	for i := range c.Stacks {
		if s := &c.Stacks[i]; s.IsRevision() && !s.Leaving() {
			p.resize(s)
		}
	}
	if p.referent.Held && p.referent.Successor == "" {
		p.keepStable(held)
	}
}

// resize sizes the pods of a revision that the Deployment does not run.
func (p *revisionPlan) resize(s *model.Stack) {
	set, own := p.sets.of(s.Version())
	size, present := p.goal.Sizes[s.Version()], int32(0)
	if set != nil {
		present = set.Spec.Replicas
	}
	mayGrow := p.goal.MayGrow
	if s.Version() == p.referent.Stable {
		mayGrow = p.referent.Successor == ""
	}

	switch {
	case size == present || size > present && !mayGrow:
	case set == nil:
		p.create(s, size)
	case !own:
		p.scale(set, size, s.Stack, change.Task{})
	case !set.active() && p.referent.Held && len(p.sets.active()) > 0:
		// With two active ReplicaSets of its own, even a paused Deployment would share its replicas between them.
		change.Edit(p.Builder, set, change.Intent{Owner: s.Stack, Topic: topicReplicaSet}, func(want *ReplicaSet) {
			p.putBeside(&want.ObjectMeta, s)
			want.Spec.Replicas = size
		})
	}
}

const topicReplicaSet change.Topic = "ReplicaSet"

func (p *revisionPlan) scale(set *ReplicaSet, size int32, subject model.Object, after change.Task) {
	intent := change.Intent{Owner: subject, Topic: topicReplicaSet, After: after}
	change.Edit(p.Builder, set, intent, func(want *ReplicaSet) { want.Spec.Replicas = size })
}

func labelsBeside(set, version string) map[string]string {
	return map[string]string{v1.LabelStackSet: set, v1.LabelStackVersion: version, model.LabelRevision: version}
}

// putBeside makes a ReplicaSet a Stack's.
func (p *revisionPlan) putBeside(meta *metav1.ObjectMeta, s *model.Stack) {
	owner := model.Reference(s.Stack)
	owner.Controller = new(true)
	meta.OwnerReferences = []metav1.OwnerReference{owner}
	meta.Labels = labelsBeside(p.Container.StackSet.Name, s.Version())
	meta.Annotations = map[string]string{
		v1.AnnotationWorkload:        model.WorkloadText(p.referent.Key),
		v1.AnnotationStackGeneration: strconv.FormatInt(s.SpecGeneration, 10),
	}
}

// create takes the template from the Deployment while that has it, so that the Deployment will know it for its own.
func (p *revisionPlan) create(s *model.Stack, size int32) {
	template := p.live.Spec.Template
	if s.Version() != p.referent.Latest {
		if !model.Annotated(s.Stack, v1.AnnotationRevisionDigest) {
			p.Stall(s.Stack, v1.ReasonInvalidSpec, topicReplicaSet.Failure(),
				"its ReplicaSet is gone, and its pod template is not known: put that template back into %s", p.referent)
			return
		}
		template = s.Spec.PodTemplate
	}
	hash := map[string]string{model.LabelRevision: s.Version()}
	template.Labels = change.Overlay(template.Labels, hash)
	selector := *p.live.Spec.Selector
	selector.MatchLabels = change.Overlay(selector.MatchLabels, hash)

	prefix := p.live.Name[:min(len(p.live.Name), validation.DNS1123SubdomainMaxLength-len(s.Version())-1)]
	want := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: prefix + "-" + s.Version()},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &size, MinReadySeconds: p.live.Spec.MinReadySeconds, Selector: &selector, Template: template,
		},
	}
	p.putBeside(&want.ObjectMeta, s)
	p.Add(change.Write{
		Verb: change.Create, Want: want, Subject: s.Stack, Topic: topicReplicaSet,
		Handling: change.Handling{OnlyMetadataChanges: true, NameTakenRemedy: "delete it", Role: loan.Role},
	}, change.Task{})
}

// keepStable makes the stable revision the only one that the Deployment runs, once the others have drained.
func (p *revisionPlan) keepStable(held change.Task) {
	stable, own := p.sets.of(p.referent.Stable)
	others := slices.DeleteFunc(p.sets.active(), func(set *ReplicaSet) bool { return set == stable })
	needed := func(set *ReplicaSet) bool { return p.goal.Sizes[set.version()] > 0 }
	switch {
	case stable == nil || slices.ContainsFunc(others, needed):
	case !own:
		p.handOver(stable, held)
	case stable.active():
		// These were started while the hold was lifted.
		for _, set := range others {
			p.scale(set, 0, p.Container.StackSet, held)
		}
	}
}

// handOver gives the Deployment a ReplicaSet with its pods. If that has the Deployment's template and size and
// is available, the Deployment scales its others to zero. Otherwise it would resize them all in proportion.
func (p *revisionPlan) handOver(set *ReplicaSet, held change.Task) {
	c, size := p.Container, p.referent.Replicas
	at := c.FindRevision(set.version())
	if at == model.NoStack || !set.isCompleteAt(size) {
		return
	}

	var after change.Task
	isTwin := func(other *ReplicaSet) bool { return other.Digest == set.Digest }
	if set.Digest == p.referent.Digest && !slices.ContainsFunc(p.sets.own, isTwin) {
		after = p.Confirm(p.live, c.StackSet, held) // The template and the size must still be those that were read.
	} else {
		after = p.makeWay(held)
	}

	s := &c.Stacks[at]
	intent := change.Intent{Owner: s.Stack, Topic: topicReplicaSet, After: after}
	change.Edit(p.Builder, set, intent, func(want *ReplicaSet) {
		want.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: appsv1.SchemeGroupVersion.String(), Kind: string(KindDeployment),
			Name: p.live.Name, UID: p.live.UID, Controller: new(true),
		}}
		want.Labels = change.Overlay(s.Spec.PodTemplate.Labels, p.referent.SelectorOf(set.version()))
		want.Annotations = map[string]string{annotationDesired: model.CountText(size)}
	})
}

// makeWay deletes all of the Deployment's ReplicaSets, for a successor that it would not take for its newest.
// The idle ones go first, as a Deployment that has no active one scales up the newest of those.
func (p *revisionPlan) makeWay(held change.Task) change.Task {
	done := held
	for _, active := range [2]bool{false, true} {
		before := done
		for _, set := range p.sets.own {
			if set.active() == active {
				done = done.And(p.Remove(set, p.Container.StackSet, topicReplicaSet, before))
			}
		}
	}
	return done
}
