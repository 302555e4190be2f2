package forecast

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/template"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// manifestFaults are the reasons for a stall that a manifest is to blame for.
// An aborted release, for one, is not among them.
var manifestFaults = []v1.Reason{
	v1.ReasonInvalidSpec,
	v1.ReasonInvalidWeights,
	v1.ReasonUnknownStack,
	v1.ReasonNameTaken,
	v1.ReasonNotRoutable,
	v1.ReasonFeatureOff,
	v1.ReasonConfigurationMissing,
	v1.ReasonUnreadable,
	v1.ReasonLimitExceeded,
	v1.ReasonSizeLimited,
	v1.ReasonWorkloadMissing,
	v1.ReasonNotOptedIn,
	v1.ReasonFieldApplied,
}

func isManifestFault(reason string) bool { return slices.Contains(manifestFaults, v1.Reason(reason)) }

// blameStalls makes problems of the stalls that are the manifest's fault. A stall of anything
// but the manifest's own object or its current Stack counts only if the manifest brings it about.
func (r *run) blameStalls(m *manifest, currentStack string, conditions []Condition) {
	for _, c := range conditions {
		if c.Type != v1.ConditionStalled || !isManifestFault(c.Reason) {
			continue
		}
		isCurrentStack := c.Kind == string(model.KindStack) && c.Name == currentStack
		switch {
		case c.Ref == refOf(m.key):
			r.blame(m, "", c.Message)
		case isCurrentStack || c.New:
			r.blame(m, c.Kind+" "+c.Name+": ", c.Message)
		}
	}
}

// blame adds a message of the planner to the report, as a problem of a manifest.
func (r *run) blame(m *manifest, prefix, message string) {
	r.report.add(Problem{File: m.File, Line: lineOfFirstField(m, message), Message: prefix + message})
}

// specPath matches the path of a field, such as spec.release.steps[0].weight.
var specPath = regexp.MustCompile(`\bspec(\.\w+|\[\d+\])+`)

// lineOfFirstField returns the line of the first field that a message names. The planner gives a field's
// path nowhere but in its message. Only the line that is shown depends on this, and never the verdict.
func lineOfFirstField(m *manifest, message string) int {
	path := specPath.FindString(message)
	line := m.LineOf(path)
	// A Stack's fields are in its StackSet's template, apart from its routes.
	if m.key.Kind == model.KindStackSet && line == m.LineOf("spec") {
		return m.LineOf("spec.stackTemplate." + path)
	}
	return line
}

// checkNextVersion plans a made-up version after the present one, since the controller looks at
// the steps only when a release starts, and at an edited template only when it makes a Stack.
func (r *run) checkNextVersion(ctx context.Context, m *manifest, present *model.Container) {
	set, referent := present.StackSet, present.Referent
	index := model.NewIndex(builtin.Kinds())
	present.Each(index.Put)
	switch {
	case referent == nil:
		index.Put(r.withNextVersion(set))
	case referent.Held && !referent.Leaving:
		index.Put(withNextTemplate(referent.Workload))
	default:
		return
	}
	next := assemble.Container(index, model.OwnerOf(set))
	next.Options, next.Outages, next.Memo = present.Options, present.Outages, present.Memo

	const prefix = "at the next version: "
	for _, p := range r.runPasses(ctx, index, next).passes {
		for _, event := range p.events {
			if stopsNewVersion(event, p.after.StackSet.Status.Release) {
				r.blame(m, prefix, event.Message)
			}
		}
	}
	stack := index.Get(keyOf(model.KindStack, set.Namespace, next.CurrentStack))
	stalled := meta.FindStatusCondition(model.Conditions(stack), v1.ConditionStalled)
	if stalled != nil && isManifestFault(stalled.Reason) {
		r.blame(m, prefix, stalled.Message)
	}
}

func (r *run) withNextVersion(present *v1.StackSet) *v1.StackSet {
	set := present.DeepCopy()
	set.Generation++
	set.Spec.StackTemplate.Spec.Version = r.freeVersion(set)
	// Configuration is named after its version, so that of the next is not known.
	set.Spec.StackTemplate.Spec.ConfigurationResources = nil
	return set
}

// stopsNewVersion reports whether an event says that a new version gets no Stack, or that its release cannot
// start. status is that of the release after the event's pass, and may be nil. A release that has started warns
// with the same reason, as when maxSurge holds a step back, but that is no fault of the manifest.
func stopsNewVersion(event change.Event, status *v1.ReleaseStatus) bool {
	switch event.Reason {
	case change.TopicNewStack.Failure():
		return true
	case release.EventStalled:
		return status != nil && status.Pending
	default:
		return false
	}
}

// freeVersion returns a version that no Stack has. If the names of its routes would be too
// long, it takes one that is no longer than the present version, so that it adds no problem of its own.
func (r *run) freeVersion(set *v1.StackSet) string {
	longestName := validation.DNS1123LabelMaxLength - builtin.Routers().LongestStackSuffix()
	letters := strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	for _, version := range append([]string{"next"}, letters...) {
		name := set.Name + "-" + version
		if len(name) > longestName && len(version) > len(template.Version(set)) {
			continue
		}
		exists := r.index.Get(keyOf(model.KindStack, set.Namespace, name)) != nil
		if !exists && version != set.Status.ObservedStackVersion {
			return version
		}
	}
	return "next-version"
}

// checkTemplate tries a template in an experiment that has every argument, Stack and arm that the template asks for.
func (r *run) checkTemplate(m *manifest) {
	stack := standInStack(keyOf(model.KindStack, cmp.Or(m.key.Namespace, r.Namespace), "stand-in"))
	trial, role := standInExperiment(m, stack)
	owner := r.server.Store(nil, trial)
	index := model.NewIndex(builtin.Kinds())
	for _, obj := range []model.Object{m.stored, stack, owner} {
		index.Put(obj)
	}
	c := r.container(index, owner)
	if m.key.Kind == model.KindClusterTemplate {
		// Which namespaces will use the template is not known, so every endpoint is opened to all.
		for name := range c.Options.Endpoints {
			c.Options.Endpoints[name] = model.Endpoint{}
		}
	}
	state, _ := observed.Read(c)
	if err := experiment.Check(state, &trial.Spec, role); err != nil {
		// A fault within the template comes wrapped in the template's name, which the file and line make needless.
		r.blame(m, "", cmp.Or(errors.Unwrap(err), err).Error())
	}
}

// armPlaceholder matches the start of a placeholder such as {{arms.canary.service}}, and captures the arm's name.
var armPlaceholder = regexp.MustCompile(`\{\{\s*arms\.([a-z0-9][-a-z0-9]*)\.`)

// standInExperiment returns an experiment that uses a template, with one Stack as both its sides and all its arms.
func standInExperiment(m *manifest, stack *v1.Stack) (*v1.StackExperiment, experiment.Role) {
	spec := templateSpec(m.stored)
	use := v1.AnalysisRef{
		Template:     m.key.Name,
		ClusterScope: m.key.Kind == model.KindClusterTemplate,
		Args:         map[string]string{},
	}
	for _, argument := range spec.Args {
		if argument.Value == nil {
			use.Args[argument.Name] = "1"
		}
	}
	trial := &v1.StackExperiment{
		ObjectMeta: metaOf(model.KeyOf(stack)),
		Spec:       v1.ExperimentSpec{Stable: stack.Name, Candidate: stack.Name, Analysis: []v1.AnalysisRef{use}},
	}
	role := experiment.Role{Background: true, Weights: map[string]traffic.Weight{}}
	for _, match := range armPlaceholder.FindAllStringSubmatch(string(change.Encode(spec)), -1) {
		name := match[1]
		if role.Weights[name] == 0 {
			role.Weights[name] = 1
			trial.Spec.Arms = append(trial.Spec.Arms, v1.ExperimentArm{Arm: v1.Arm{Name: name, StackName: stack.Name}})
		}
	}
	return trial, role
}
