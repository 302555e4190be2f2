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

// candidate is the version that waits for approval.
const candidate = 2

// StartReleases creates the StackSets with a blue-green plan, and returns once the second
// version of each is at full size and waits for approval.
func (f Fleet) StartReleases(ctx context.Context) error {
	err := f.createEach(ctx, func(ctx context.Context, name string) error {
		set := stackSet(name)
		set.Spec.Release = &zv1.Release{Steps: []zv1.Step{{Replicas: new(intstr.FromString("100%")), Approve: true}}}
		_, err := f.Zalando.ZalandoV1().StackSets(f.Namespace).Create(ctx, set, metav1.CreateOptions{})
		return err
	})
	if err == nil {
		err = f.AwaitStacks(ctx, 1)
	}
	if err == nil {
		err = f.SetVersion(ctx, candidate)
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

// Approve returns the time from just before an approval is sent until the candidate has all the traffic.
func (r *Routes) Approve(ctx context.Context, name string) (time.Duration, error) {
	return r.timed(ctx, name, candidate, func() error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"approve attempt=1 step=1"}}}`, zv1.AnnotationCommand)
		_, err := r.fleet.Zalando.ZalandoV1().Stacks(r.fleet.Namespace).Patch(ctx, stackName(name, candidate),
			types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}
