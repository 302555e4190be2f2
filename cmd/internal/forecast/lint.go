package forecast

import (
	"cmp"
	"context"
	"fmt"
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
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/template"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// manifestFaults are the reasons for a stall that a manifest is to blame for. An aborted release, for one, is not among them.
var manifestFaults = []v1.Reason{
	v1.ReasonInvalidSpec, v1.ReasonInvalidWeights, v1.ReasonUnknownStack, v1.ReasonNameTaken, v1.ReasonNotRoutable,
	v1.ReasonFeatureOff, v1.ReasonConfigurationMissing, v1.ReasonUnreadable, v1.ReasonLimitExceeded, v1.ReasonSizeLimited,
}

// judge makes problems of the stalls that are the manifest's fault. That of an older Stack is so only if it is new.
func (r *run) judge(m *manifest, end *model.Container, conditions []Condition) {
	for _, c := range conditions {
		own := c.Ref == refOf(m.key)
		switch current := c.Kind == string(model.KindStack) && c.Name == end.CurrentStack; {
		case c.Type != v1.ConditionStalled || !slices.Contains(manifestFaults, v1.Reason(c.Reason)):
		case own:
			r.blame(m, "", c.Message)
		case current || c.New:
			r.blame(m, c.Kind+" "+c.Name+": ", c.Message)
		}
	}
}

var specPath = regexp.MustCompile(`\bspec(\.\w+|\[\d+\])+`)

// blame reports a message of the planner at the first field that it names.
func (r *run) blame(m *manifest, prefix, message string) {
	path := specPath.FindString(message)
	line := m.LineOf(path)
	// A Stack's fields are in its StackSet's template, apart from its routes.
	if inTemplate := m.LineOf("spec.stackTemplate." + path); m.key.Kind == model.KindStackSet && line == m.LineOf("spec") {
		line = inTemplate
	}
	r.report.add(Problem{File: m.File, Line: line, Message: prefix + message})
}

// checkNextVersion plans a made-up version after the present one, since the controller looks at
// the steps only when a release starts, and at an edited template only when it makes a Stack.
func (r *run) checkNextVersion(ctx context.Context, m *manifest, now *model.Container) {
	set := now.StackSet.DeepCopy()
	template := &set.Spec.StackTemplate.Spec
	// Configuration is named after its version, so that of the next is not known.
	template.Version, template.ConfigurationResources = r.freeVersion(set), nil
	set.Generation++
	index := model.NewIndex(builtin.Kinds())
	now.Each(index.Put)
	index.Put(set)
	next := assemble.Container(index, model.OwnerOf(set))
	next.Options, next.Outages, next.Memo = now.Options, now.Outages, now.Memo

	const prefix = "at the next version: "
	done := r.follow(ctx, index, next)
	for _, event := range done.events {
		if event.Warning && (strings.HasPrefix(event.Message, "spec.release") || strings.HasPrefix(event.Message, "cannot create Stack")) {
			r.blame(m, prefix, event.Message)
		}
	}
	stack := index.Get(keyOf(model.KindStack, set.Namespace, next.CurrentStack))
	if c := meta.FindStatusCondition(model.Conditions(stack), v1.ConditionStalled); c != nil && slices.Contains(manifestFaults, v1.Reason(c.Reason)) {
		r.blame(m, prefix, c.Message)
	}
}

// freeVersion returns a version that no Stack has, and whose Stack's name is short enough if any can be.
func (r *run) freeVersion(set *v1.StackSet) string {
	for _, version := range append([]string{"next"}, strings.Split("abcdefghijklmnopqrstuvwxyz", "")...) {
		name := set.Name + "-" + version
		if len(name+skipper.SegmentSuffix) > validation.DNS1123LabelMaxLength && len(version) > len(template.Version(set)) {
			continue
		}
		if r.index.Get(keyOf(model.KindStack, set.Namespace, name)) == nil && version != set.Status.ObservedStackVersion {
			return version
		}
	}
	return "next-version"
}

var armPlaceholder = regexp.MustCompile(`\{\{\s*arms\.([a-z0-9][-a-z0-9]*)\.`)

// checkTemplate tries a template in the most obliging experiment: one with every argument, Stack and arm that it asks for.
func (r *run) checkTemplate(m *manifest) {
	spec := templateSpec(m.stored)
	stack := standInStack(keyOf(model.KindStack, cmp.Or(m.key.Namespace, r.Namespace), "stand-in"))
	ref := v1.AnalysisRef{Template: m.key.Name, ClusterScope: m.key.Kind == model.KindClusterTemplate, Args: map[string]string{}}
	for _, argument := range spec.Args {
		if argument.Value == nil {
			ref.Args[argument.Name] = "1"
		}
	}
	e := &v1.StackExperiment{ObjectMeta: metaOf(model.KeyOf(stack)), Spec: v1.ExperimentSpec{Stable: stack.Name, Candidate: stack.Name, Analysis: []v1.AnalysisRef{ref}}}
	role := experiment.Role{Background: true, Weights: map[string]traffic.Weight{}}
	for _, match := range armPlaceholder.FindAllStringSubmatch(string(change.Encode(spec)), -1) {
		if name := match[1]; role.Weights[name] == 0 {
			role.Weights[name] = 1
			e.Spec.Arms = append(e.Spec.Arms, v1.ExperimentArm{Arm: v1.Arm{Name: name, StackName: stack.Name}})
		}
	}
	index, owner := model.NewIndex(builtin.Kinds()), r.server.Store(nil, e)
	for _, obj := range []model.Object{m.stored, stack, owner} {
		index.Put(obj)
	}
	c := r.container(index, owner)
	if ref.ClusterScope {
		// Which namespaces will use it is not known.
		for name := range c.Options.Endpoints {
			c.Options.Endpoints[name] = model.Endpoint{}
		}
	}
	o, _ := observed.Read(c)
	if err := experiment.Check(o, &e.Spec, role); err != nil {
		r.blame(m, "", strings.TrimPrefix(err.Error(), fmt.Sprintf("analysis with %s %q: ", m.key.Kind, m.key.Name)))
	}
}
