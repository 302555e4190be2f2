package template

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A Stack also has the routing, the labels and the forwarding that its StackSet had when it was made. They are no part
// of the template, so onChange does not apply to them. If it did, an edit that an earlier controller has ignored would
// start a release, move requests or restart pods as soon as this one saw it.

// ReportFrozen warns of all that a StackSet says outside its template, and that its current Stack does not follow.
func ReportFrozen(scope *change.Scope, o *observed.State) change.Set {
	b, set := change.Builder{Scope: scope}, o.StackSet
	if o.Standalone() {
		return change.Set{}
	}
	i, exists := o.StackIndex(o.CurrentStack)
	switch {
	case !exists && set.Status.ObservedStackVersion == o.CurrentVersion() && o.Referent == nil:
		b.Warn(set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
			"spec.stackTemplate has no effect, as Stack %s was deleted and is not made again: change %s",
			o.CurrentStack, versionField)
	case exists && o.Stacks[i].Unreadable == "" && !o.Stacks[i].Leaving():
		s := o.Stacks[i].Stack
		fields := slices.Concat(o.Routes.Frozen(i), frozenLabels(set, s), frozenForwarding(o.Container, s))
		if len(fields) > 0 && editedSince(o.Container, s) {
			b.Warn(set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
				"an edit of %s has no effect on Stack %s, which keeps its own: %schange %s, or edit the Stack to match",
				strings.Join(fields, ", "), s.Name, routeEditsRemedy(fields), newVersionBy(o.Container))
		}
		if asksToForward(set) && !s.Forwards() && !o.Options.Flags.On(model.FlagForwarding) {
			b.Warn(set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
				"%s has no effect: remove it, or start the controller with --%s and change %s",
				forwardField, model.FlagForwarding, versionField)
		}
	}
	return b.Set
}

// editedSince reports whether the StackSet may say other than it did when a Stack last took its routing.
func editedSince(c *model.Container, s *model.Stack) bool {
	_, overlaid := s.Annotations[v1.AnnotationOverlay]
	return overlaid || s.Annotations[v1.AnnotationFrozenHash] != frozenHash(c)
}

func routeEditsRemedy(fields []string) string {
	if slices.ContainsFunc(fields, builtin.Routers().Overlays) {
		return "set spec.routeEdits to " + string(v1.RouteEditsAllStacks) + ", "
	}
	return ""
}

// frozenHash identifies what a Stack that is made now gets from outside the template. While a Stack's is still
// the same, any difference is an edit of the Stack. It is stored, and so must not change between controllers.
func frozenHash(c *model.Container) string {
	type frozen struct {
		Routing  *v1.Routing       `json:"routing"`
		Labels   map[string]string `json:"labels,omitempty"`
		Forwards bool              `json:"forwards,omitempty"`
	}
	labels := maps.Clone(c.StackSet.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return isBookkeeping(key) })
	return model.Hash(frozen{&c.StackSet.Spec.Routing, labels, forwardsNewStacks(c)})
}

func forwardsNewStacks(c *model.Container) bool {
	return asksToForward(c.StackSet) && c.Options.Flags.On(model.FlagForwarding)
}

const forwardField = "metadata.annotations[" + v1.AnnotationForward + "]"

func asksToForward(set *v1.StackSet) bool {
	_, asks := set.Annotations[v1.AnnotationForward]
	return asks
}

// frozenForwarding passes over a Stack that forwards by its template's annotations, or by hand.
func frozenForwarding(c *model.Container, s *model.Stack) []string {
	_, inTemplate := c.StackSet.Spec.StackTemplate.Metadata.Annotations[v1.AnnotationForward]
	added := forwardsNewStacks(c) && !s.Forwards()
	removed := !asksToForward(c.StackSet) && !inTemplate && s.Annotations[v1.AnnotationForward] == forwardsByTemplate
	if added || removed {
		return []string{forwardField}
	}
	return nil
}

// isBookkeeping reports whether a label of a StackSet is not meant for its pods. Helm's changes with every chart.
func isBookkeeping(key string) bool {
	return key == v1.LabelStackSet || key == v1.LabelStackVersion || key == "helm.sh/chart" || change.IsTrackingKey(key)
}

// frozenLabels names the labels that a StackSet has gained, changed or dropped since a Stack was made.
func frozenLabels(set *v1.StackSet, s *model.Stack) []string {
	if s.IsRevision() {
		return nil // Its pods have none of them.
	}
	var keys []string
	for key, want := range set.Labels {
		if value, present := s.Labels[key]; (!present || value != want) && !isBookkeeping(key) {
			keys = append(keys, key)
		}
	}
	for key := range s.Labels {
		if _, kept := set.Labels[key]; !kept && !isBookkeeping(key) {
			if recorded, _ := change.RecordedKeys(s); slices.Contains(recorded, key) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	for i, key := range keys {
		keys[i] = "metadata.labels[" + key + "]"
	}
	return keys
}
