package simulation

import (
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Releasing gives the StackSet a release with these steps.
func Releasing(steps ...v1.Step) Option {
	return func(set *v1.StackSet) { set.Spec.Release = &v1.Release{Steps: steps} }
}

// MaxSurge limits the release. It must follow Releasing.
func MaxSurge(surge string) Option {
	return func(set *v1.StackSet) { set.Spec.Release.MaxSurge = Count(surge) }
}

// NoSurge has a release make its room by taking units from the Stacks that serve. It must follow Releasing.
func NoSurge(unavailable string) Option {
	return func(set *v1.StackSet) {
		set.Spec.Release.MaxSurge, set.Spec.Release.MaxUnavailable = Count("0"), Count(unavailable)
	}
}

// Holding pins the autoscalers during a release. It must follow Releasing.
func Holding(set *v1.StackSet) { set.Spec.Release.Autoscaling = v1.AutoscalingHold }

// OnCloneSet runs the pods in a CloneSet.
func OnCloneSet(set *v1.StackSet) { set.Spec.StackTemplate.Spec.Workload = v1.WorkloadCloneSet }

// Count returns a count or a percentage for a step.
func Count(text string) *intstr.IntOrString { return new(intstr.Parse(text)) }

// Percent returns a weight for a step.
func Percent(weight float64) *v1.Weight { return new(v1.Weight(weight)) }

// For returns a duration for a step.
func For(duration time.Duration) *metav1.Duration { return &metav1.Duration{Duration: duration} }

// Release returns the progress of the releases of App.
func (c *Cluster) Release() v1.ReleaseStatus {
	return ptr.Deref(Get[*v1.StackSet](c, App).Status.Release, v1.ReleaseStatus{})
}

// Command puts a command for the present attempt and step on the Stack of a version.
func (c *Cluster) Command(verb release.Verb, version string) {
	c.give(release.Command{Verb: verb}, version)
}

// Force is Command with --force.
func (c *Cluster) Force(verb release.Verb, version string) {
	c.give(release.Command{Verb: verb, Force: true}, version)
}

func (c *Cluster) give(command release.Command, version string) {
	status := c.Release()
	Edit(c, App+"-"+version, func(stack *v1.Stack) {
		// Counting on from the Stack's last command gives the same text in every run of a story.
		last, _ := release.ParseCommand(stack.Annotations[v1.AnnotationCommand])
		count, _ := strconv.Atoi(last.ID)
		command.Attempt, command.Step, command.ID = status.Attempt, status.Step, strconv.Itoa(count+1)
		metav1.SetMetaDataAnnotation(&stack.ObjectMeta, v1.AnnotationCommand, command.String())
	})
}
