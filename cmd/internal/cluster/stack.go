package cluster

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// SpecOf returns the whole spec of a Stack as YAML. It lists, as reading an application takes no right to get a Stack.
func (c *Client) SpecOf(ctx context.Context, stack string) (string, error) {
	list, err := c.stacks(c.namespace).List(ctx, named(stack))
	if err != nil {
		return "", fmt.Errorf("cannot read Stack %s: %w", stack, err)
	}
	if len(list.Items) == 0 {
		return "", fmt.Errorf("the Stack %s is gone", stack)
	}
	text, err := yaml.Marshal(list.Items[0].Object["spec"])
	return string(text), err
}

// PodsOf describes the first pods that a Stack's status selects, and reports whether it has more.
func (c *Client) PodsOf(ctx context.Context, stack *v1.Stack) (pods []view.Pod, more bool, err error) {
	if stack.Status.LabelSelector == "" {
		return nil, false, nil
	}
	list, err := c.pods().List(ctx, metav1.ListOptions{LabelSelector: stack.Status.LabelSelector, Limit: mostExamined})
	if err != nil {
		return nil, false, fmt.Errorf("cannot list pods: %w", err)
	}
	for i := range list.Items {
		pods = append(pods, view.DescribePod(c.decodePod(&list.Items[i]), time.Now()))
	}
	return pods, list.GetContinue() != "", nil
}
