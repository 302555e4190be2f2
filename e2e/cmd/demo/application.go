package main

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	example = "docs/examples/01-stackset.yaml"
	name    = "my-app"
	host    = "my-app.example.org"
)

var versions = [...]string{"v1", "v2"}

// split has a weight for each of versions.
type split [len(versions)]zv1.Weight

// application is the example's StackSet, changed as a user would change it.
type application struct {
	cluster *sandbox.Cluster
}

// deploy returns once the first version answers.
func (a application) deploy(ctx context.Context) error {
	objects, err := manifest.Read(a.cluster.Path(example))
	if err != nil {
		return err
	}
	if err := a.cluster.Apply(ctx, metav1.NamespaceDefault, objects...); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, frameInterval, false, func(ctx context.Context) (bool, error) {
		if done, err := a.settled(ctx, split{100, 0}); !done {
			return false, err
		}
		counts, err := load.Sample(ctx, a.cluster.Target(host), 1)
		return counts.Failed() == 0, err
	})
}

func (a application) ship(ctx context.Context, version string) error {
	return a.patch(ctx, types.JSONPatchType, fmt.Appendf(nil, `[
		{"op": "replace", "path": "/spec/stackTemplate/spec/version", "value": %q},
		{"op": "replace", "path": "/spec/stackTemplate/spec/podTemplate/spec/containers/0/image", "value": %q}
	]`, version, name+":"+version))
}

func (a application) setTraffic(ctx context.Context, wanted split) error {
	var traffic []zv1.DesiredTraffic
	for i, version := range versions {
		if wanted[i] > 0 {
			traffic = append(traffic, zv1.DesiredTraffic{StackName: name + "-" + version, Weight: wanted[i]})
		}
	}
	list, err := json.Marshal(traffic)
	if err != nil {
		return err
	}
	return a.patch(ctx, types.MergePatchType, fmt.Appendf(nil, `{"spec": {"traffic": %s}}`, list))
}

func (a application) patch(ctx context.Context, kind types.PatchType, patch []byte) error {
	_, err := a.cluster.Zalando.ZalandoV1().StackSets(metav1.NamespaceDefault).Patch(ctx, name, kind, patch, metav1.PatchOptions{})
	return err
}

// settled tells whether all Stacks are ready and the router has the wanted weights.
func (a application) settled(ctx context.Context, wanted split) (bool, error) {
	set, err := a.cluster.Zalando.ZalandoV1().StackSets(metav1.NamespaceDefault).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	var actual split
	for _, entry := range set.Status.Traffic {
		for i, version := range versions {
			if entry.StackName == name+"-"+version {
				actual[i] = entry.Weight
			}
		}
	}
	if actual != wanted || set.Status.ObservedGeneration != set.Generation || set.Status.ReadyStacks != set.Status.Stacks ||
		!meta.IsStatusConditionTrue(set.Status.Conditions, zv1.ConditionReady) {
		return false, nil
	}
	return true, a.cluster.Router.Sync(ctx)
}
