package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// maxPodPages bounds what one look at a Stack's pods may cost.
const maxPodPages = 8

// ListPods visits the pods that a selector matches, whole and as they are now, and reports whether it got to the last.
func (c *Client) ListPods(
	ctx context.Context, namespace, selector string, urgent bool, visit func(*corev1.Pod),
) (all bool, err error) {
	e := c.endpoints[model.KindPod]
	options := metav1.ListOptions{LabelSelector: selector, Limit: pageSize}
	for range maxPodPages {
		request := e.request(e.rest.Get(), namespace).
			SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
		if urgent {
			request = request.Throttle(e.priorityLimit)
		}
		var page corev1.PodList
		if err := request.Do(ctx).Into(&page); err != nil {
			return false, fmt.Errorf("listing the pods with %s in %s: %w", selector, namespace, err)
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return true, nil
		}
	}
	return false, nil
}
