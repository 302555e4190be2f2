package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// ListPods finds none, as the server runs no workload.
func (*memoryServer) ListPods(context.Context, string, string, bool, func(*corev1.Pod)) (bool, error) {
	return true, nil
}
