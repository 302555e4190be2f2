package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Stable and Candidate are the versions of a release that waits for approval.
const (
	Stable    = 1
	Candidate = 2
)

// StartReleases creates the StackSets with a plan of one step, and returns once the second
// version of each is at full size, has half of the traffic and waits for approval.
func (f Fleet) StartReleases(ctx context.Context) error {
	err := f.createEach(ctx, func(ctx context.Context, name string) error {
		set := f.stackSet(name)
		step := zv1.Step{Replicas: new(intstr.FromString("100%")), Weight: new(zv1.Weight(50)), Approve: true}
		set.Spec.Release = &zv1.Release{Steps: []zv1.Step{step}}
		_, err := f.Zalando.ZalandoV1().StackSets(f.Namespace).Create(ctx, set, metav1.CreateOptions{})
		return err
	})
	if err == nil {
		err = f.AwaitStacks(ctx, 1)
	}
	if err == nil {
		err = f.SetVersion(ctx, Candidate)
	}
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (bool, error) {
		sets, err := f.Zalando.ZalandoV1().StackSets(f.Namespace).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(sets.Items, func(set zv1.StackSet) bool {
			return set.Status.Release == nil || set.Status.Release.Reason != zv1.ReasonAwaitingApproval
		}), err
	})
}

// Command gives a release a command, such as "approve attempt=1 step=1".
func (f Fleet) Command(ctx context.Context, name, command string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, zv1.AnnotationCommand, command)
	_, err := f.Zalando.ZalandoV1().Stacks(f.Namespace).Patch(ctx, stackName(name, Candidate), types.MergePatchType, patch,
		metav1.PatchOptions{})
	return err
}

// BreakCandidate reports that no pod of a release's candidate is ready. Each mark makes it another write.
func (f Fleet) BreakCandidate(ctx context.Context, name string, mark int) error {
	patch := fmt.Appendf(nil, `{"status":{"readyReplicas":0,"availableReplicas":0,"collisionCount":%d}}`, mark)
	_, err := f.Kube.AppsV1().Deployments(f.Namespace).Patch(ctx, stackName(name, Candidate), types.MergePatchType, patch,
		metav1.PatchOptions{}, "status")
	return err
}

// RecordProgress writes a release's status, as a controller does before it moves the routes.
func (f Fleet) RecordProgress(ctx context.Context, name string, mark int) error {
	patch := fmt.Appendf(nil, `{"status":{"release":{"message":"%d"}}}`, mark)
	_, err := f.Zalando.ZalandoV1().StackSets(f.Namespace).Patch(ctx, name, types.MergePatchType, patch,
		metav1.PatchOptions{}, "status")
	return err
}
