package main

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

//go:embed my-app.yaml
var manifests []byte

const (
	name         = "my-app"
	namespace    = metav1.NamespaceDefault
	host         = "my-app.example.org"
	pollInterval = 100 * time.Millisecond
)

func stackOf(version string) string { return name + "-" + version }

// application is the StackSet, changed as a user would change it.
type application struct {
	cluster *sandbox.Cluster
}

// deploy returns once the first version answers.
func (a application) deploy(ctx context.Context) error {
	objects, err := manifest.Parse(manifests)
	if err != nil {
		return err
	}
	if err := a.cluster.Apply(ctx, namespace, objects...); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		if set, err := a.stackSet(ctx); err != nil || set.Status.ReadyStacks == 0 || set.Status.Release == nil {
			return false, err
		}
		counts, err := load.Sample(ctx, a.cluster.Target(host), 1)
		return counts.Failed() == 0, err
	})
}

// ship is the only change that the demo makes. The simulated pods fail the given share of their requests.
func (a application) ship(ctx context.Context, version string, failureRate float64) error {
	patch := fmt.Appendf(nil, `[
		{"op": "replace", "path": "/spec/stackTemplate/spec/version", "value": %q},
		{"op": "replace", "path": "/spec/stackTemplate/spec/podTemplate/spec/containers/0/image", "value": %q},
		{"op": "add", "path": "/spec/stackTemplate/spec/podTemplate/metadata", "value": {"annotations": {%q: "%v"}}}
	]`, version, name+":"+version, nodes.FailureRateAnnotation, failureRate)
	_, err := a.cluster.Zalando.ZalandoV1().StackSets(namespace).Patch(ctx, name, types.JSONPatchType, patch,
		metav1.PatchOptions{})
	return err
}

func (a application) stackSet(ctx context.Context) (*zv1.StackSet, error) {
	return a.cluster.Zalando.ZalandoV1().StackSets(namespace).Get(ctx, name, metav1.GetOptions{})
}

// runs returns the StackExperiments that judge a version.
func (a application) runs(ctx context.Context, version string) (runs []*zv1.StackExperiment, err error) {
	list, err := a.cluster.Zalando.ZalandoV1().StackExperiments(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		if list.Items[i].Spec.Candidate == stackOf(version) {
			runs = append(runs, &list.Items[i])
		}
	}
	return runs, nil
}

// awaitNoPods returns once the last pod of a version has ended.
func (a application) awaitNoPods(ctx context.Context, version string) error {
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		pods, err := a.cluster.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{
			LabelSelector: zv1.LabelStackVersion + "=" + version,
		})
		return err == nil && len(pods.Items) == 0, err
	})
}

func weightOf(set *zv1.StackSet, stack string) zv1.Weight {
	for _, entry := range set.Status.Traffic {
		if entry.StackName == stack {
			return entry.Weight
		}
	}
	return 0
}
