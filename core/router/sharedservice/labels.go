package sharedservice

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// settling is the time between a change of labels and a change of selector that depends on it, or the reverse.
// Kubernetes watches pods and Services apart, and would find no endpoints if it saw the two in the wrong order.
const settling = time.Second

// keptCost makes a workload that shrinks delete the pods without the label first, as those have drained.
const keptCost = "1"

func selectsLabel(service *corev1.Service) bool {
	_, selects := service.Spec.Selector[v1.LabelBehindService]
	return selects
}

// mayHaveLabelled reports whether some pods may have the label. That is stored before the first gets it.
func mayHaveLabelled(service *corev1.Service) bool {
	return selectsLabel(service) || model.Annotated(service, v1.AnnotationPodsLabelled)
}

func labelled(pod model.ListedPod) bool { return pod.Labels[v1.LabelBehindService] != "" }

// stackOf returns the Stack whose traffic a pod may take, or model.NoStack.
func (r *routes) stackOf(pod model.ListedPod) int {
	for i := range r.in.Backends {
		if selector := r.in.Backends[i].Selector; len(selector) > 0 && change.Includes(pod.Labels, selector) {
			return i
		}
	}
	return model.NoStack
}

// mayHaveLabelledPod assumes the worst of a Stack while its pods cannot be listed.
func (r *routes) mayHaveLabelledPod(stack int) bool {
	if !r.in.Listed.Whole {
		return r.in.Backends[stack].Ready > 0
	}
	return slices.ContainsFunc(r.in.Listed.Pods, func(pod model.ListedPod) bool {
		return labelled(pod) && r.stackOf(pod) == stack
	})
}

// labelsRemain reports whether the Service has yet to be sure that no pod has the label.
func (r *routes) labelsRemain() bool {
	return slices.ContainsFunc(r.services, selectsLabel) || slices.ContainsFunc(r.services, mayHaveLabelled) &&
		(!r.in.Listed.Whole || slices.ContainsFunc(r.in.Listed.Pods, labelled))
}

// podsBehind counts each Stack's ready pods that the Service selects. It returns nil if that is not known.
func (r *routes) podsBehind() []int32 {
	counts := make([]int32, len(r.in.Stacks))
	if !selectsLabel(r.lead) {
		if selected := r.selected(r.lead); selected != model.NoStack {
			counts[selected] = r.in.Backends[selected].Ready
		}
		return counts
	}
	if !r.in.Listed.Whole {
		return nil
	}
	for _, pod := range r.in.Listed.Pods {
		if stack := r.stackOf(pod); stack != model.NoStack && pod.Ready && labelled(pod) {
			counts[stack]++
		}
	}
	return counts
}

// unconfirmed says why the pods behind the Service may not be those that its weights ask for.
func (r *routes) unconfirmed() string {
	if !r.splitsBy(r.weights) {
		return ""
	}
	if add, remove := r.relabelling(r.weights); !selectsLabel(r.lead) || !r.in.Listed.Whole || len(add)+len(remove) > 0 {
		return "the pods behind Service " + r.lead.Name + " do not match its weights yet"
	}
	return ""
}

// relabelling returns the pods that are to get the label, and those that are to lose it. A pod of a weighted
// Stack keeps it while it is unready: it gets no connections then, and serves again without the controller.
func (r *routes) relabelling(weights traffic.Weights) (add, remove []model.ListedPod) {
	ready, counts := make([][]model.ListedPod, len(weights)), make([]int32, len(weights))
	for _, pod := range r.in.Listed.Pods {
		switch stack := r.stackOf(pod); {
		case stack == model.NoStack || weights[stack] == 0:
			if labelled(pod) {
				remove = append(remove, pod)
			}
		case pod.Ready:
			ready[stack] = append(ready[stack], pod)
			counts[stack]++
		}
	}
	for stack, count := range nearestCounts(weights, counts, r.servingSize(weights)) {
		pods := ready[stack]
		slices.SortFunc(pods, func(a, b model.ListedPod) int {
			return cmp.Or(model.TrueFirst(labelled(a), labelled(b)), cmp.Compare(a.Name, b.Name))
		})
		for i, pod := range pods {
			if wanted := i < int(count); wanted && !labelled(pod) {
				add = append(add, pod)
			} else if !wanted && labelled(pod) {
				remove = append(remove, pod)
			}
		}
	}
	return add, remove
}

// labelsHaveSettled reports whether the Service may go over from one Stack to the label.
// That takes a ready pod with the label: a Stack's pods come back without the controller, and labelled ones do not.
func (r *routes) labelsHaveSettled(clock *model.Clock, weights traffic.Weights) bool {
	if add, remove := r.relabelling(weights); !r.in.Listed.Whole || len(add)+len(remove) > 0 {
		return false
	}
	var latest time.Time
	serves := false
	for _, pod := range r.in.Listed.Pods {
		if labelled(pod) && pod.Ready {
			serves = true
			latest = model.Later(latest, stampedAt(pod, v1.AnnotationLabelledAt))
		}
	}
	return serves && clock.Passed(latest.Add(settling))
}

// planLabels adds labels before it removes any, so the Service never has fewer pods than before or after.
// The task that it returns includes the Service's own move.
func (r *routes) planLabels(b *change.Builder, weights traffic.Weights, moved change.Task) change.Task {
	// The pods may have been listed for a referenced workload's sake, before any Service stores the weights.
	if !r.in.Listed.Whole || r.lead == nil {
		r.reportUnlisted(b)
		return moved.BlockedIf(moved.Done())
	}
	add, remove := r.relabelling(weights)
	added := moved
	for _, pod := range add {
		added = added.And(r.write(b, pod, withLabel(pod, b.Clock), moved))
	}
	done := added
	for _, pod := range remove {
		done = done.And(r.write(b, pod, withoutLabel(pod), added))
	}
	if len(add)+len(remove) > 0 && !selectsLabel(r.lead) {
		// A write to a pod brings no pass about, so this asks for the one that changes the selector.
		b.Clock.Passed(model.EndOfSecond(b.Clock.Stored().Time).Add(settling))
	}
	return done.BlockedIf(done.Done() && !selectsLabel(r.lead))
}

// planUnlabelling tidies up after a split, once the change of selector has settled.
func (r *routes) planUnlabelling(b *change.Builder, moved change.Task) {
	if !moved.Done() || !r.labelsRemain() || slices.ContainsFunc(r.services, selectsLabel) {
		return
	}
	for _, service := range r.services {
		if !b.Clock.Passed(lastMoved(service).Add(settling)) {
			return
		}
	}
	if task := r.unlabelAll(b, change.Task{}); !task.Done() {
		// As above, for the pass that finds no label left.
		b.Clock.Passed(model.EndOfSecond(b.Clock.Stored().Time))
	}
}

func (r *routes) unlabelAll(b *change.Builder, after change.Task) (done change.Task) {
	for _, pod := range r.in.Listed.Pods {
		if labelled(pod) {
			done = done.And(r.write(b, pod, withoutLabel(pod), after))
		}
	}
	return done
}

func (r *routes) reportUnlisted(b *change.Builder) {
	switch listed, failure := &r.in.Listed, change.TopicService.Failure(); {
	case listed.Forbidden:
		b.Stall(r.in.StackSet, v1.ReasonFeatureOff, failure,
			"spec.service.split has no effect, as the controller may not list pods: grant it the role %s", RoleSplit)
	case listed.Problem != "":
		b.Wait(r.in.StackSet, v1.ReasonTrafficWaiting, failure, "spec.service.split needs the pods, but %s", listed.Problem)
	}
}

func withLabel(pod model.ListedPod, clock *model.Clock) *model.Stub {
	want := *pod.Stub
	want.Labels = change.Overlay(pod.Labels, map[string]string{v1.LabelBehindService: "true"})
	change.Annotate(&want, stamp(clock, v1.AnnotationLabelledAt))
	if !model.Annotated(pod, corev1.PodDeletionCost) {
		change.Annotate(&want, change.Annotation{Key: corev1.PodDeletionCost, Value: keptCost})
		change.Annotate(&want, change.Annotation{Key: v1.AnnotationBorrowed, Value: corev1.PodDeletionCost})
	}
	return &want
}

func withoutLabel(pod model.ListedPod) *model.Stub {
	want := *pod.Stub
	want.Labels, want.Annotations = change.Overlay(pod.Labels), change.Overlay(pod.Annotations)
	delete(want.Labels, v1.LabelBehindService)
	delete(want.Annotations, v1.AnnotationLabelledAt)
	if model.Annotated(pod, v1.AnnotationBorrowed) && pod.Annotations[corev1.PodDeletionCost] == keptCost {
		delete(want.Annotations, corev1.PodDeletionCost)
	}
	delete(want.Annotations, v1.AnnotationBorrowed)
	return &want
}

// write changes a pod's metadata. A pod that the container holds too is written at the version that it has there,
// since a later write of this plan builds on this one's version, and was planned from the container.
func (r *routes) write(b *change.Builder, pod model.ListedPod, want *model.Stub, after change.Task) change.Task {
	live, handling := *pod.Stub, change.Handling{Quiet: true, Uncached: true, Role: RoleSplit}
	for i := range r.in.Stacks {
		if cached := r.in.Stacks[i].Owned.Get(model.KindPod, pod.Name); cached != nil {
			live.ResourceVersion, handling.Uncached = cached.GetResourceVersion(), false
		}
	}
	want.ResourceVersion = live.ResourceVersion
	return b.Add(change.Write{
		Verb: change.Update, Live: &live, Want: want, Subject: r.in.StackSet, Topic: change.TopicService, Handling: handling,
	}, after)
}
