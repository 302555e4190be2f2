package status

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/sizing"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// scale returns what the scale subresource says of the units of all versions. It says nothing without spec.replicas,
// which spares every other StackSet a write for each pod.
func (r *reporter) scale() (replicas int32, selector string) {
	if r.now.StackSet.Spec.Replicas == nil {
		return 0, ""
	}
	heaviest := model.NoStack
	for i := range r.now.Stacks {
		s := &r.now.Stacks[i]
		if !s.IsVersion() || s.Live.Selector[v1.LabelStackVersion] == "" {
			continue
		}
		replicas += s.Live.Replicas
		if heaviest == model.NoStack || r.actual[i] > r.actual[heaviest] ||
			r.actual[i] == r.actual[heaviest] && s.Name == r.now.CurrentStack {
			heaviest = i
		}
	}
	if heaviest == model.NoStack {
		return 0, ""
	}
	return replicas, selectorOfVersions(r.now.Stacks, r.now.Stacks[heaviest].Live.Selector)
}

// selectorOfVersions widens one version's selector to all whose own differ from it only in the version. No selector
// could take in a version whose units are of another sort, such as pods beside the leaders of groups.
func selectorOfVersions(stacks []observed.Stack, one map[string]string) string {
	rest := withoutVersion(one)
	var versions []string
	for i := range stacks {
		s := &stacks[i]
		version := s.Live.Selector[v1.LabelStackVersion]
		if s.IsVersion() && version != "" && maps.Equal(withoutVersion(s.Live.Selector), rest) {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	selector := v1.LabelStackVersion + " in (" + strings.Join(versions, ",") + ")"
	return strings.TrimSuffix(selector+","+labels.Set(rest).String(), ",")
}

func withoutVersion(selector map[string]string) map[string]string {
	rest := maps.Clone(selector)
	delete(rest, v1.LabelStackVersion)
	return rest
}

// stopped reports whether spec.release.split has taken a version's pods, and nothing has asked for any since.
func (r *reporter) stopped(s *observed.Stack, want *desired.Stack, size sizing.Size) bool {
	if model.Parked(r.now.StackSet) && want.Size.Mode != desired.Retire {
		return false // It has no pods for another reason.
	}
	idle := s.IsVersion() && size.Replicas == 0 && want.Weight == 0
	return idle && (s.Status.Stopped || model.RunsWorkers(r.now.StackSet))
}
