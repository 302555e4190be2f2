package v1

// Annotations by which the controller knows that an edit of a StackSet has not reached what serves.
const (
	// AnnotationFrozenHash identifies the routing, labels and forwarding that a Stack was given by its StackSet.
	AnnotationFrozenHash = "stackset-controller.zalando.org/frozen-hash"
	// AnnotationResizedAlone marks a Stack whose sizes an edit of the template changed while another Stack served.
	AnnotationResizedAlone = "stackset-controller.zalando.org/resized-alone"
)
