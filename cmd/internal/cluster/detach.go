package cluster

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// OptOut takes the label off a workload, and reports whether it has. The patch applies only to the workload as it
// was read, so it lets none go whose template has changed since it was checked.
func (c *Client) OptOut(ctx context.Context, a *view.App) (bool, error) {
	live := a.Referent.Workload
	body := change.Encode(map[string]any{"metadata": map[string]any{
		"resourceVersion": live.GetResourceVersion(), "labels": map[string]any{v1.LabelReleasedBy: nil},
	}})
	_, err := c.resource(model.KindOf(live)).Patch(ctx, live.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	if err != nil && !apierrors.IsConflict(err) {
		return false, fmt.Errorf("cannot take the label off %s: %w", a.Reference(), err)
	}
	return err == nil, nil
}

// Belongings reads what a StackSet has borrowed beside its workload, and its Services.
func (c *Client) Belongings(ctx context.Context, set string) (found steer.Belongings, err error) {
	if found.Services, err = c.listAs(ctx, model.KindService, partsOf(set)); err != nil {
		return found, fmt.Errorf("cannot list Services: %w", err)
	}
	isLendable := func(info *model.KindInfo) bool {
		return info.Lendable != nil && info.Lendable.Fields != nil && builtin.Workloads().Referable(info.Kind) == nil
	}
	// What the user may not see is given back all the same, with or without the StackSet.
	found.Borrowed, _, err = c.listKinds(ctx, isLendable, v1.LabelBorrowedBy+"="+set)
	return found, err
}

// Parts reads the metadata of the routes, Services and experiments of a StackSet and its Stacks.
func (c *Client) Parts(ctx context.Context, set string) (model.Objects, error) {
	isPart := func(info *model.KindInfo) bool {
		return info.Hosts != nil || info.Kind == model.KindService || info.Kind == model.KindExperiment
	}
	objects, forbidden, err := c.listKinds(ctx, isPart, partsOf(set))
	if forbidden != nil {
		c.warn("you may not list " + strings.Join(forbidden, ", ") + ", so any of those that stay are not named")
	}
	return objects, err
}

// listKinds returns the metadata of the objects of some kinds, and the kinds that the user may not list.
func (c *Client) listKinds(
	ctx context.Context, wanted func(*model.KindInfo) bool, selector string,
) (objects model.Objects, forbidden []string, _ error) {
	kinds := builtin.Kinds().All()
	for i := range kinds {
		info := &kinds[i]
		if !wanted(info) {
			continue
		}
		err := forEach(ctx, c.resource(info.Kind), selector, func(object *unstructured.Unstructured) {
			stub := &model.Stub{TypeMeta: metav1.TypeMeta{Kind: string(info.Kind)}}
			decodeSection(c, object, &stub.ObjectMeta, "metadata")
			objects = append(objects, stub)
		})
		if apierrors.IsForbidden(err) {
			forbidden = append(forbidden, info.Plural)
		} else if err != nil && !apierrors.IsNotFound(err) {
			return nil, nil, fmt.Errorf("cannot list %s: %w", info.Plural, err)
		}
	}
	return objects, forbidden, nil
}

// Remove makes some deletions in their order. An object that is gone already counts as deleted.
func (c *Client) Remove(ctx context.Context, removals []steer.Removal) error {
	for _, removal := range removals {
		key := model.KeyOf(removal.Object)
		options := metav1.NewPreconditionDeleteOptions(string(removal.Object.GetUID()))
		options.PropagationPolicy = &removal.Policy
		if err := c.resource(key.Kind).Delete(ctx, key.Name, *options); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot delete %s %s: %w", key.Kind, key.Name, err)
		}
	}
	return nil
}

// AwaitRemoval returns once a StackSet is gone, and a Service that it had taken over is given back.
func (c *Client) AwaitRemoval(ctx context.Context, set *v1.StackSet) error {
	for ; ctx.Err() == nil; pause(ctx, readPause) {
		live, err := c.stackSets(c.namespace).Get(ctx, set.Name, metav1.GetOptions{})
		if err == nil && live.GetUID() == set.UID {
			continue
		}
		var found steer.Belongings
		if err == nil || apierrors.IsNotFound(err) {
			found, err = c.Belongings(ctx, set.Name)
		}
		if ctx.Err() == nil && len(found.Borrowed) == 0 {
			return err
		}
	}
	return ctx.Err()
}
