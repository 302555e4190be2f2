package model

import v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"

// Routing returns the blocks that the Stack's routes are made from.
func (s *Stack) Routing() *v1.Routing { return &s.Spec.Routing }
