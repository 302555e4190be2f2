package workload

import "github.com/stackshift-io/stackshift/core/model"

// Composite is a Workload whose units have several pods each, which no controller of Kubernetes' counts.
type Composite interface {
	// Pods returns the pods that a Stack is to have.
	Pods(s *model.Stack) Pods
}

// Pods is all the pods of such a Stack.
type Pods struct {
	Selector map[string]string
	// Size is how many units are asked for. Units also counts those that exist for an update only.
	Size, Units int32
	// Count is how many pods those have together.
	Count int32
}
