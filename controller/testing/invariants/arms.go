package invariants

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// checkArms judges a write to s or to one of its objects, after it is recorded.
func (c *Checker) checkArms(w *write, s *stack) {
	switch w.new.(type) {
	case *v1.Stack:
		if w.old == nil && s.armOf != nil {
			checkOnlyArm(w, s)
		}
	case *appsv1.Deployment, *corev1.Service:
		c.checkIsolation(w, s)
	case *corev1.Pod:
		if s.armOf != nil {
			c.checkIsolation(w, s)
		}
	}
}

func checkOnlyArm(w *write, s *stack) {
	name := s.object.Annotations[v1.AnnotationArm]
	for _, other := range s.armOf.arms {
		if other != s && other.alive() && other.object.Annotations[v1.AnnotationArm] == name {
			w.violatef(NoDuplicate, "makes arm %s again, which is %s already", name, other.name)
		}
	}
}

// checkIsolation looks beyond the family, as a selector reaches the whole namespace.
func (c *Checker) checkIsolation(w *write, s *stack) {
	var faults []string
	for _, e := range c.experiments {
		for _, arm := range e.arms {
			faults = append(faults, s.selects(arm, w.new)...)
		}
	}
	if _, isPod := w.new.(*corev1.Pod); s.armOf != nil && (isPod || w.new == metav1.Object(s.deployment)) {
		for _, other := range c.stacks {
			faults = append(faults, other.selects(s, other.deployment, other.service)...)
		}
	}
	slices.Sort(faults)
	for _, fault := range faults {
		w.violatef(ArmIsolation, "lets %s", fault)
	}
}

// selects names those of some objects of s that select the pods of another Stack, which is an arm.
func (s *stack) selects(arm *stack, objects ...metav1.Object) (faults []string) {
	if s == arm {
		return nil
	}
	var pods []*metav1.ObjectMeta
	if d := arm.deployment; d != nil {
		pods = append(pods, &metav1.ObjectMeta{Namespace: d.Namespace, Labels: d.Spec.Template.Labels})
	}
	for _, g := range arm.groups {
		for _, pod := range g.pods {
			pods = append(pods, &pod.ObjectMeta)
		}
	}
	for _, object := range objects {
		kind, selector := selectorOf(object)
		if slices.ContainsFunc(pods, func(pod *metav1.ObjectMeta) bool {
			return selector.Matches(labels.Set(pod.Labels)) && object.GetNamespace() == pod.Namespace
		}) {
			faults = append(faults, fmt.Sprintf("the %s of %s select the pods of arm %s", kind, s.name, arm.name))
		}
	}
	return faults
}

func selectorOf(object metav1.Object) (kind string, selector labels.Selector) {
	if service, _ := object.(*corev1.Service); service != nil && len(service.Spec.Selector) > 0 {
		return "Service", labels.SelectorFromSet(service.Spec.Selector)
	}
	if workload, _ := object.(*appsv1.Deployment); workload != nil {
		if selector, err := metav1.LabelSelectorAsSelector(workload.Spec.Selector); err == nil {
			return "workload", selector
		}
	}
	return "", labels.Nothing()
}

// followJob judges and records a write to a Job.
func (c *Checker) followJob(w *write) {
	ref := owner(w.subject(), "StackExperiment")
	if ref == nil {
		return
	}
	e := c.experiment(ref.UID)
	defer c.pruneExperiment(e)
	e.jobs = slices.DeleteFunc(e.jobs, func(job *batchv1.Job) bool { return job.UID == w.subject().GetUID() })
	if job, _ := w.new.(*batchv1.Job); job != nil {
		e.jobs = append(e.jobs, job)
	}
	switch {
	case w.old == nil:
		if e.jobsMade++; w.ours && e.object != nil {
			e.checkJobs(w)
		}
	case w.deletes() && !w.ours:
		e.jobsMade-- // Its result may be lost, so it may be made again.
	}
}

// checkJobs counts, and so does not rely on the names that are meant to rule out a duplicate.
func (e *experiment) checkJobs(w *write) {
	var measurements, underWay int
	for _, m := range metricsOf(e.object) {
		if m.spec.Job != nil {
			// A Job that was given up on may still be there when the next is made.
			measurements, underWay = measurements+int(m.Taken)+1, underWay+int(m.ConsecutiveErrors)+1
		}
	}
	if running := len(e.unfinishedJobs()); running > underWay {
		w.violatef(NoDuplicate, "runs %d Jobs at once for %d measurements", running, underWay)
	} else if e.jobsMade > measurements {
		w.violatef(NoDuplicate, "makes %d Jobs for %d measurements", e.jobsMade, measurements)
	}
}

func (e *experiment) unfinishedJobs() []*batchv1.Job {
	return slices.DeleteFunc(slices.Clone(e.jobs), func(job *batchv1.Job) bool {
		return job.DeletionTimestamp != nil || slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
			return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
		})
	})
}

// Leaks returns what still runs although nothing needs it.
// Ask once the cluster is at rest and every drain time has passed.
func (c *Checker) Leaks() []Violation {
	var leaks []Violation
	leak := func(format string, object metav1.Object) {
		leaks = append(leaks, Violation{NoLeak, fmt.Sprintf(format, object.GetNamespace()+"/"+object.GetName())})
	}
	for _, e := range c.experiments {
		if e.object != nil && !e.phase().Final() {
			if f := c.families[e.set]; e.set != "" && (f == nil || !refers(f.set, e.uid)) {
				leak("experiment %s goes on, but is not a run of its release", e.object)
			}
			continue
		}
		for _, arm := range e.arms {
			if arm.exists || arm.deployment != nil || len(arm.groups) > 0 {
				leak("arm %s outlives its experiment", arm.object)
			}
		}
		for _, job := range e.unfinishedJobs() {
			leak("the unfinished Job %s outlives its experiment", job)
		}
	}
	slices.SortFunc(leaks, func(a, b Violation) int { return strings.Compare(a.Message, b.Message) })
	return leaks
}
