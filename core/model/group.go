package model

import (
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ServeSuffix ends the name of the traffic Service of a Stack of groups, whose headless Service has the bare name.
const ServeSuffix = "-serve"

// claimsOf stands for the owner of a Stack's claims. They are known by a label, as they may outlive the Stack.
func claimsOf(namespace, stack string) Owner {
	return Owner{Namespace: namespace, UID: types.UID("claims of " + stack)}
}

// ScaledInPlace reports whether an autoscaler owns an application's replicas, as it has no other object to scale.
func ScaledInPlace(application *v1.Application) bool {
	return application.Group != nil && application.Autoscaler != nil
}

// HashUnscaled identifies a Stack's spec without its replicas.
func HashUnscaled(s *v1.Stack) string {
	spec := s.Spec
	spec.Replicas = nil
	return Hash(&spec)
}

// Generation returns the generation that a Stack's objects are to be made from. For
// groups a change of the replicas does not count, or each would rewrite them all and close the gate.
func Generation(s *v1.Stack) int64 {
	if groups := s.Status.Group; groups != nil && (groups.Spec.Generation == s.Generation || groups.Spec.Hash == HashUnscaled(s)) {
		return groups.Spec.Since
	}
	return s.Generation
}
