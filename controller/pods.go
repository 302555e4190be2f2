package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackshift-io/stackshift/controller/inspect"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// listDeadline is short, as an abort needs no pods and must not wait long for them.
const listDeadline = 3 * time.Second

// ListPods returns the pods that a container needs for its next pass. Mostly it needs none, which costs nothing.
func ListPods(ctx context.Context, lister inspect.Lister, c *model.Container) model.Listed {
	selector := core.PodSelector(c)
	if selector == "" {
		return model.Listed{}
	}
	ctx, cancel := context.WithTimeout(ctx, listDeadline)
	defer cancel()
	var pods []model.ListedPod
	all, err := lister.ListPods(ctx, c.StackSet.Namespace, selector, true, func(pod *corev1.Pod) {
		pods = append(pods, model.ListedPodOf(pod))
	})
	switch {
	case err != nil:
		problem := change.Plain("they cannot be read: " + err.Error())
		return model.Listed{Problem: problem, Forbidden: apierrors.IsForbidden(err)}
	case !all:
		return model.Listed{Problem: "there are more than one list may have: use a router with a proxy"}
	}
	return model.Listed{Whole: true, Pods: pods}
}
