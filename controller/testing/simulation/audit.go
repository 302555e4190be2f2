package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// reaction is the longest that the daemon takes to answer a write, with the lags and faults of any run.
const reaction = 10 * Round

// audit judges the releases of Shop by its pods, after each change by anybody. The checker judges only what the daemon
// asks for, and not what Kubernetes and Kruise make of it. Of the daemon's records, the audit reads only the release's
// step and the reported weights.
type audit struct {
	// manifests holds what the team has written.
	manifests map[model.Key]model.Object
	// tags is by version, and versions by tag.
	tags, versions map[string]string
	// approved holds the tags that have been promoted, or have run while the workload was not borrowed.
	approved map[string]bool
	// granted holds the largest step of each other tag's attempt, until its last pod has gone.
	granted map[string]grant
	// replicas is the size that anybody but the daemon has last set, and least
	// the smallest that has stood since a reaction before scaledAt, when that was.
	replicas, least int32
	scaledAt        time.Time
	// unansweredSince is when the team has changed the template or the replicas of
	// a CloneSet in mid-release, or of a Deployment in a hand-over, if the daemon has not written it since.
	unansweredSince time.Time
	// overrun means that Kruise has answered such a change by deleting the last stable pod, and has made no new one.
	// If another template then has all the pods, Kruise takes it for the current one, and can never go back.
	overrun bool
	// faults holds what is amiss with the Services, so that each is judged when it begins.
	faults []string
	// served means that the named Service has had an endpoint, and off stops the judging.
	served, off bool
}

type grant struct {
	attempt, pods int32
	// promoting means that the attempt has passed its steps, and exposed that it or an earlier one with these pods has.
	promoting, exposed bool
}

func newAudit() *audit {
	return &audit{
		manifests: map[model.Key]model.Object{}, tags: map[string]string{}, versions: map[string]string{},
		approved: map[string]bool{}, granted: map[string]grant{},
	}
}

func (a *audit) clone() *audit {
	if a == nil {
		return nil
	}
	copied := *a
	copied.manifests, copied.tags, copied.versions = maps.Clone(a.manifests), maps.Clone(a.tags), maps.Clone(a.versions)
	copied.approved, copied.granted = maps.Clone(a.approved), maps.Clone(a.granted)
	return &copied
}

// StopAudit is for a test in which the team itself takes pods away or rolls a template out.
func (c *Cluster) StopAudit() { c.audit.off = true }

// follow takes a change that has been stored. Either object may be nil.
func (a *audit) follow(c *Cluster, old, obj model.Object, byController bool) {
	if a == nil {
		return
	}
	var err error
	switch subject := cmp.Or(obj, old).(type) {
	case *appsv1.Deployment, *cloneset.CloneSet:
		if obj != nil && obj.GetName() == Shop {
			err = a.followWorkload(c, old, obj, byController)
		}
	case *v1.Stack:
		if old == nil && model.Annotated(subject, v1.AnnotationRevisionDigest) &&
			model.Annotated(subject, v1.AnnotationWorkload) {
			version, tag := subject.Labels[v1.LabelStackVersion], tagOf(&subject.Spec.PodTemplate.Spec)
			a.tags[version], a.versions[tag] = tag, version
		}
	case *v1.StackSet:
		a.followRelease(c)
		err = a.judgeServices(c)
	case *corev1.Service:
		err = a.judgeServices(c)
	case *corev1.Pod:
		before, _ := old.(*corev1.Pod)
		err = cmp.Or(a.followPod(c, before, subject, obj == nil), a.judgeServices(c))
	}
	if err != nil && !a.off {
		c.broken = cmp.Or(c.broken, fmt.Errorf("at %s %w", c.Now.Format(time.TimeOnly), err))
	}
}

func (a *audit) followWorkload(c *Cluster, old, obj model.Object, byController bool) error {
	template, replicas := partsOf(obj)
	if old == nil {
		a.replicas, a.least = *replicas, *replicas
		return nil
	}
	earlierTemplate, earlierReplicas := partsOf(old)
	tag, rescaled := tagOf(&template.Spec), *replicas != *earlierReplicas
	if byController {
		if !sameSection(old, obj, "Spec") {
			a.unansweredSince = time.Time{}
		}
		if model.Borrower(obj) == "" && !a.approved[tag] && isHeld(old) {
			return fmt.Errorf("the hold was lifted from the template %s, which has not been promoted", tag)
		}
		return nil
	}
	if a.overrun && len(c.Pods()) == 1 && c.Pods()[tag] > 0 {
		a.approved[tag] = true
	}
	if rescaled {
		a.least, a.replicas, a.scaledAt = min(a.floor(c), *replicas), *replicas, c.Now
	}
	if setsOffItsController(c, obj, rescaled, tag != tagOf(&earlierTemplate.Spec)) {
		a.unansweredSince = c.Now
	}
	return nil
}

// setsOffItsController reports whether Kruise or Kubernetes acts on an edit of a held workload by itself.
func setsOffItsController(c *Cluster, obj model.Object, rescaled, newTemplate bool) bool {
	_, counted := fixedPartition(obj)
	return (rescaled || newTemplate) && (counted || inHandOver(c, obj))
}

// floor is the smallest size of the team's that a controller may still be acting on.
func (a *audit) floor(c *Cluster) int32 {
	if c.Now.Sub(a.scaledAt) > reaction {
		return a.replicas
	}
	return a.least
}

func isHeld(workload model.Object) bool {
	if live, is := workload.(*cloneset.CloneSet); is {
		strategy := strategyOf(live)
		return strategy.Paused || scaled(strategy.Partition, "0", 1, false) > 0
	}
	live, is := workload.(*appsv1.Deployment)
	return is && live.Spec.Paused
}

// fixedPartition returns the partition of a CloneSet in mid-release, which does not follow the replicas.
func fixedPartition(workload model.Object) (pods int32, is bool) {
	live, is := workload.(*cloneset.CloneSet)
	if !is || model.Borrower(live) == "" {
		return 0, false
	}
	partition := ptr.Deref(strategyOf(live).Partition, intstr.IntOrString{})
	return partition.IntVal, partition.Type == intstr.Int
}

// inHandOver reports whether a paused Deployment has been given a ReplicaSet, and still has its earlier one.
func inHandOver(c *Cluster, workload model.Object) bool {
	isActive := func(set *appsv1.ReplicaSet) bool { return metav1.IsControlledBy(set, workload) && sizeOf(set) > 0 }
	return isHeld(workload) && count(list[*appsv1.ReplicaSet](c), isActive) > 1
}

// excused reports whether Kruise or Kubernetes is acting on a write of the team's that the daemon cannot have answered.
func (a *audit) excused(c *Cluster) bool { return c.Now.Sub(a.unansweredSince) <= reaction }

// candidate returns the tag that is on its way to being stable, if any is, with the release.
func candidate(c *Cluster) (string, v1.ReleaseStatus) {
	if Get[*v1.StackSet](c, App) == nil {
		return "", v1.ReleaseStatus{}
	}
	status := c.Release()
	if status.Plan == nil || status.Phase == v1.PhaseAborting || status.Candidate == "" {
		return "", status
	}
	return c.Tag(status.Candidate), status
}

// stepSize is how many pods the steps so far ask for, of some base size.
func stepSize(status *v1.ReleaseStatus, base int32) (pods int32) {
	if int(status.Step) > len(status.Plan.Steps) {
		return base
	}
	for i := range status.Step {
		step := &status.Plan.Steps[i]
		forWeight := int32(math.Ceil(float64(ptr.Deref(step.Weight, 0)) * float64(base) / 100))
		pods = max(pods, scaled(step.Replicas, "1", base, true), forWeight)
	}
	return pods
}

func (a *audit) followRelease(c *Cluster) {
	tag, status := candidate(c)
	if tag != "" && !status.Rollback {
		earlier, promoting := a.granted[tag], int(status.Step) > len(status.Plan.Steps)
		next := grant{status.Attempt, stepSize(&status, status.BaseReplicas), promoting, promoting || earlier.exposed}
		if earlier.attempt == next.attempt {
			next.pods = max(next.pods, earlier.pods)
		}
		a.granted[tag] = next
	}
	if stable := c.Tag(status.Stable); a.granted[stable].promoting {
		a.approved[stable] = true
	}
}

func (a *audit) followPod(c *Cluster, old, pod *corev1.Pod, erased bool) error {
	switch {
	case !ofTeam(pod):
	case old == nil:
		a.tags[pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]] = tagOf(&pod.Spec)
		return a.judgeNewPod(c, tagOf(&pod.Spec))
	case active(old) && (erased || !active(pod)):
		return a.judgeLostPod(c, tagOf(&pod.Spec))
	}
	return nil
}

// judgeNewPod holds that no unapproved template reaches a pod beyond the step's size.
func (a *audit) judgeNewPod(c *Cluster, tag string) error {
	workload := c.Workload()
	if model.Borrower(workload) == "" {
		a.approved[tag] = true
	}
	a.overrun = a.overrun && !a.approved[tag]
	allowed := a.granted[tag].pods
	if partition, counted := fixedPartition(workload); counted && a.excused(c) {
		if template, replicas := partsOf(workload); tagOf(&template.Spec) == tag {
			allowed = max(allowed, *replicas-partition)
		}
	}
	if pods := c.Pods()[tag]; !a.approved[tag] && pods > allowed {
		return fmt.Errorf("%s has not been promoted, and has %d pods where its step allows %d", tag, pods, allowed)
	}
	return nil
}

// judgeLostPod holds that the stable revision's pods are untouched, and that those which were tested remain.
func (a *audit) judgeLostPod(c *Cluster, tag string) error {
	advancing, status := candidate(c)
	pods, needed := c.Pods()[tag], int32(0)
	switch {
	case tag == c.Tag(status.Stable) && (advancing == "" || !status.Rollback):
		needed, a.overrun = a.floor(c), pods == 0
	case tag == advancing && !status.Rollback:
		needed = stepSize(&status, min(a.floor(c), status.BaseReplicas))
	case pods == 0:
		delete(a.granted, tag)
	}
	if pods < needed && model.Borrower(c.Workload()) != "" && !a.excused(c) {
		return fmt.Errorf("%s has lost a pod, and has %d of the %d that it needs", tag, pods, needed)
	}
	return nil
}

// judgeServices reports a fault of the Services when it begins.
func (a *audit) judgeServices(c *Cluster) error {
	earlier := a.faults
	a.faults = a.serviceFaults(c)
	for _, fault := range a.faults {
		if !slices.Contains(earlier, fault) && !a.excused(c) {
			return errors.New(fault)
		}
	}
	return nil
}

// serviceFaults holds that the named Service has ready endpoints. With a router,
// so has that of each Stack with weight, and the named one reaches no candidate before its promotion.
func (a *audit) serviceFaults(c *Cluster) (faults []string) {
	set, named := Get[*v1.StackSet](c, App), c.Endpoints(Shop)
	if a.served = a.served || len(named) > 0; a.served && len(named) == 0 {
		faults = append(faults, "the Service "+Shop+" has no ready endpoint")
	}
	if set == nil || !model.Routed(&set.Spec.Routing) || model.Borrower(c.Workload()) == "" {
		return faults
	}
	for _, tag := range slices.Sorted(maps.Keys(named)) {
		if !a.approved[tag] && !a.granted[tag].exposed {
			faults = append(faults, "the Service "+Shop+" reaches "+tag+" before its promotion")
		}
	}
	for _, entry := range set.Status.Traffic {
		tag, isRevision := a.tags[strings.TrimPrefix(entry.StackName, App+"-")]
		if isRevision && (entry.Weight > 0 || isRouted(c, entry.StackName)) && len(c.Endpoints(entry.StackName)) == 0 {
			faults = append(faults, "the Service of "+tag+" has weight and no ready endpoint")
		}
	}
	return faults
}

func isRouted(c *Cluster, name string) bool {
	stack := Get[*v1.Stack](c, name)
	return stack != nil && c.checker.Routed(stack.UID)
}

// unmended returns what is amiss with the Services at rest, when nothing excuses it.
func (a *audit) unmended(c *Cluster) error {
	if a == nil || a.off || len(a.faults) == 0 {
		return nil
	}
	return fmt.Errorf("at rest at %s %s", c.Now.Format(time.TimeOnly), a.faults[0])
}
