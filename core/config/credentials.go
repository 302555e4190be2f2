package config

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const tokenVersion = "v2"

func (it *item) planCredentials() change.Task {
	s, tokens := it.s, it.spec.PlatformCredentialsSet.Tokens
	if tokens == nil {
		return it.b.Stall(s.Stack, v1.ReasonInvalidSpec, it.event(),
			"spec.configurationResources[%d].platformCredentialsSet lacks tokens: list those it needs", it.position)
	}
	application, labelled := s.Labels[v1.LabelApplication]
	if !labelled {
		return it.b.Stall(s.Stack, v1.ReasonInvalidSpec, it.event(),
			"a PlatformCredentialsSet needs the label %q: add it to the Stack and its StackSet", v1.LabelApplication)
	}
	live := model.Find[*v1.PlatformCredentialsSet](s.Owned, it.name)
	desired := change.ForStack(s, it.name, change.TopicCredentials)
	if live != nil {
		desired.Due = live.Spec.Application != application
		desired.Drifted = live.Spec.TokenVersion != tokenVersion || !change.Equal(&live.Spec.Tokens, new(tokens))
	}
	return change.Sync(it.b, live, desired, func(want *v1.PlatformCredentialsSet) {
		want.Spec.Application = application
		want.Spec.TokenVersion = tokenVersion
		want.Spec.Tokens = tokens
	})
}
