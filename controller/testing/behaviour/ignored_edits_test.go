package behaviour_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (f *fixture) wantIgnored(words ...string) {
	f.t.Helper()
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonTemplateIgnored, words...)
}

func (f *fixture) wantNoWarning() {
	f.t.Helper()
	wantEqual(f.t, "the warning", meta.FindStatusCondition(f.set().Status.Conditions, v1.ConditionWarning), nil)
}

func labelled(key, value string) sim.Option {
	return func(set *v1.StackSet) { metav1.SetMetaDataLabel(&set.ObjectMeta, key, value) }
}

var twoPorts = template(`service: {ports: [{name: a, port: 80}, {name: b, port: 81}]}`)

func TestAnEditOfRoutingTakesEffectOrIsReported(t *testing.T) {
	for field, c := range map[string]struct {
		via, edit sim.Option
		// central means that central routes follow the edit.
		central bool
	}{
		"spec.ingress.hosts":                {sim.ViaIngress, spec(`ingress: {hosts: [app.example.org, b.test]}`), true},
		"spec.ingress.path":                 {sim.ViaIngress, spec(`ingress: {path: /shop}`), true},
		"spec.ingress.metadata.annotations": {sim.ViaIngress, spec(`ingress: {metadata: {annotations: {a: b}}}`), true},
		"spec.ingress.backendPort":          {sim.ViaIngress, spec(`ingress: {backendPort: 81}`), false},
		"spec.routegroup":                   {sim.ViaIngress, sim.ViaBoth, true},
		"spec.ingress":                      {sim.ViaBoth, sim.ViaRouteGroup, true},
		"spec.routegroup.hosts":             {sim.ViaRouteGroup, spec(`routegroup: {hosts: [b.test]}`), true},
		"spec.routegroup.routes": {
			sim.ViaRouteGroup, spec(`routegroup: {routes: [{pathSubtree: /, filters: [compress()]}]}`), true,
		},
		"spec.routegroup.lbAlgorithm": {sim.ViaRouteGroup, spec(`routegroup: {lbAlgorithm: random}`), true},
		"spec.routegroup.additionalBackends": {
			sim.ViaRouteGroup, spec(`routegroup: {additionalBackends: [{name: b, type: shunt}]}`), true,
		},
		"spec.routegroup.metadata.annotations": {
			sim.ViaRouteGroup, spec(`routegroup: {metadata: {annotations: {a: b}}}`), true,
		},
		"spec.routegroup.backendPort":      {sim.ViaRouteGroup, spec(`routegroup: {backendPort: 81}`), false},
		"spec.httpRoute.backendPort":       {sim.ViaGateway, spec(`httpRoute: {backendPort: 81}`), false},
		"spec.externalIngress.backendPort": {sim.ViaExternal, spec(`externalIngress: {backendPort: 81}`), false},
	} {
		for _, mode := range []v1.OnChange{"", v1.OnChangeNewStack, v1.OnChangeUpdate} {
			t.Run(fmt.Sprint(field, " ", mode), func(t *testing.T) {
				f := deploy(t, c.via, twoPorts, onChange(mode))
				wantEqual(t, "writes", f.sentDuring(func() { f.change(c.edit) }) == nil, field != "spec.httpRoute.backendPort")
				f.wantIgnored(field+" has no effect on Stack app-v1", "change spec.stackTemplate.spec.version")
				f.wantWarning("app", "FailedManageStackSet", field)

				f.change(sim.Version("v2"))
				f.change(sim.Traffic(sim.Split{"v2": 100}))
				f.wantNoWarning()
			})
		}
		t.Run(field+" in central mode", func(t *testing.T) {
			f := deploy(t, c.via, twoPorts, inCentralMode)
			if writes := f.sentDuring(func() { f.change(c.edit) }); c.central {
				f.wantNoWarning()
				wantEqual(t, "whether the routes follow", writes != nil || field == "spec.ingress", true)
			} else {
				f.wantIgnored(field)
			}
		})
	}
}

func TestEditsThatChangeNothingOrTakeEffectAreNotReported(t *testing.T) {
	twoHosts := spec(`ingress: {hosts: [app.example.org, b.test]}`)
	for name, c := range map[string]struct{ before, edit sim.Option }{
		"the order of hosts":    {twoHosts, spec(`ingress: {hosts: [b.test, app.example.org]}`)},
		"a port by its name":    {twoPorts, spec(`ingress: {backendPort: a}`)},
		"a synced annotation":   {sim.ViaIngress, spec(`ingress: {metadata: {annotations: {synced: b}}}`)},
		"a gateway's hosts":     {sim.ViaGateway, spec(`httpRoute: {hostnames: [app.example.org, b.test]}`)},
		"a move to a gateway":   {sim.ViaIngress, sim.ViaGateway},
		"a deploy tool's label": {sim.ViaIngress, labelled("kapp.k14s.io/app", "1")},
		"the chart's version":   {labelled("helm.sh/chart", "app-1"), labelled("helm.sh/chart", "app-2")},
	} {
		t.Run(name, func(t *testing.T) {
			options := sim.DefaultOptions()
			options.Flags[skipper.FlagSyncedAnnotations] = []string{"synced"}
			f := newFixtureWith(t, options)
			f.create(c.before)
			f.change(c.edit)
			f.wantNoWarning()
		})
	}
}

func TestAnEditOfMetadataIsReportedUntilItIsUndone(t *testing.T) {
	annotated := spec(`stackTemplate: {metadata: {annotations: {team: a}}}`)
	plain := func(set *v1.StackSet) { set.Spec.StackTemplate.Metadata.Annotations = nil }
	unlabelled := func(set *v1.StackSet) { delete(set.Labels, "team") }
	const label, forward, annotations = "metadata.labels[team]", "metadata.annotations[" + keyForward + "]",
		"spec.stackTemplate.metadata.annotations"
	for name, c := range map[string]struct {
		before, edit sim.Option
		field        string
	}{
		"a new label":          {unlabelled, labelled("team", "a"), label},
		"a changed label":      {labelled("team", "a"), labelled("team", "b"), label},
		"a dropped label":      {labelled("team", "a"), unlabelled, label},
		"forwarding":           {unannotated(keyForward), forwarding, forward},
		"no more forwarding":   {forwarding, unannotated(keyForward), forward},
		"a new annotation":     {plain, annotated, annotations},
		"a dropped annotation": {annotated, plain, annotations},
		"an image":             {withImage("app"), withImage("other"), "spec.stackTemplate.spec.podTemplate"},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, c.before)
			f.change(c.edit)
			f.wantIgnored("an edit of " + c.field + " has no effect")
			f.change(c.before)
			f.wantHealthy(f.set())
		})
	}
}

func TestWhatOthersAddToAStackIsNoEdit(t *testing.T) {
	f := deploy(t)
	edit(f, "app-v1", func(stack *v1.Stack) {
		stack.Labels["theirs"], stack.Annotations["theirs"] = "1", "1"
		stack.Spec.Ingress.Hosts = append(stack.Spec.Ingress.Hosts, "b.test")
	})
	f.Restart()
	f.settle()
	f.wantHealthy(f.set())
}

func TestUpdateDropsAnAnnotationThatTheTemplateHasDropped(t *testing.T) {
	f := deploy(t, onChange(v1.OnChangeUpdate), spec(`stackTemplate: {metadata: {annotations: {team: a}}}`))
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Annotations["theirs"] = "1" })
	f.change(func(set *v1.StackSet) { set.Spec.StackTemplate.Metadata.Annotations = nil })
	wantEqual(t, "annotations", contractAnnotations(f.stack("v1")), map[string]string{"theirs": "1"})
	f.wantHealthy(f.set())
}

func TestForwardingWithoutItsFlagIsReported(t *testing.T) {
	options := sim.DefaultOptions()
	options.Flags.Turn(model.FlagForwarding, false)
	f := newFixtureWith(t, options)
	f.create(forwarding)
	f.wantIgnored(keyForward, "--enable-forward-support")
}

func TestAnEditBesideAnInheritedStackThatWasScaledIsReported(t *testing.T) {
	f := deploy(t)
	f.inherit()
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Replicas = new(int32(3)) })
	f.wantHealthy(f.set())
	f.change(withImage("other"), spec(`ingress: {path: /shop}`))
	f.wantIgnored("spec.stackTemplate.spec.podTemplate", "spec.ingress.path")
}

func TestATemplateWhoseStackWasDeletedIsReported(t *testing.T) {
	f := deploy(t)
	f.change(sim.Version("v2"))
	f.deleteVersion("v2")
	f.wantIgnored("Stack app-v2 was deleted", "spec.stackTemplate.spec.version")
	f.change(sim.Version("v3"))
	f.wantHealthy(f.set())
}

func TestAHostThatOnlyAnIdleStackHasIsReported(t *testing.T) {
	f := deploy(t)
	f.change(sim.Version("v2"), spec(`ingress: {hosts: [app.example.org, b.test]}`))
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonRoutesDiffer, `"b.test"`, "switch to app-v2")
	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.wantHealthy(f.set())
}

func TestReplicasUnderAnAutoscalerAreReported(t *testing.T) {
	const words = "spec.stackTemplate.spec.replicas has no effect, as the autoscaler"
	for name, options := range map[string][]sim.Option{
		"Ignore":    nil,
		"NewStack":  {onChange(v1.OnChangeNewStack)},
		"Update":    {onChange(v1.OnChangeUpdate)},
		"a release": {releasePlan("")},
		"groups":    {onChange(v1.OnChangeNewStack), sim.InGroups(2)},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, append(options, sim.Autoscaled(2, 9))...)
			f.change(sim.Replicas(5))
			f.wantIgnored(words, "minReplicas")
			f.wantSizes(sizes{"v1": 2})
			f.change(sim.Replicas(2))
			f.wantNoWarning()
		})
	}
	t.Run("beside a bound, which is applied", func(t *testing.T) {
		f := deploy(t, onChange(v1.OnChangeNewStack), sim.Autoscaled(2, 9))
		f.change(sim.Replicas(5), sim.Autoscaled(2, 12))
		f.wantBounds("v1", 2, 12)
		f.wantIgnored(words)
		f.change(sim.Autoscaled(5, 12))
		f.wantSizes(sizes{"v1": 5})
		f.wantHealthy(f.set())
	})
}

func TestSizesThatMissAServingStackAreReported(t *testing.T) {
	t.Run("lowered in a release", func(t *testing.T) {
		f := midRelease(t, onChange(v1.OnChangeNewStack))
		f.change(sim.Replicas(2))
		f.wantIgnored("spec.stackTemplate.spec.replicas reaches Stack app-v2 but not app-v1")
		f.command(release.Promote, "v2")
		f.wantStable("v2")
		f.wantSizes(sizes{"v2": 2})
		wantEqual(t, "the mark", f.stack("v2").Annotations[v1.AnnotationResizedAlone], "")
	})
	t.Run("raised before a switch", func(t *testing.T) {
		f := deploy(t, onChange(v1.OnChangeUpdate), sim.Autoscaled(2, 9))
		f.change(sim.Version("v2"))
		f.change(sim.Autoscaled(2, 12))
		f.wantIgnored("spec.stackTemplate.spec.autoscaler reaches", "set spec.autoscaler of app-v1 too")
		edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Autoscaler.MaxReplicas = 12 })
		f.wantHealthy(f.set())
	})
	t.Run("but not those of a new version", func(t *testing.T) {
		f := deploy(t, onChange(v1.OnChangeUpdate))
		f.change(sim.Version("v2"), sim.Replicas(1))
		f.change(withImage("fixed"))
		f.wantHealthy(f.set())
	})
}

func TestNoWarningHidesAnIgnoredEdit(t *testing.T) {
	f := deploy(t)
	split := sim.Split{"v1": 1}
	// These give more warnings than a condition can hold.
	for i := 2; i < 20; i++ {
		version := fmt.Sprint("v", i)
		f.change(sim.Version(version), spec(`ingress: {hosts: [app.example.org, `+version+`.test]}`))
		split[version] = 1
	}
	f.change(sim.Traffic(split))
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonRoutesDiffer)
	f.change(spec(`ingress: {path: /shop}`))
	f.wantIgnored("spec.ingress.path", "serves the host")
}

func TestAWarningIsSentAlthoughAnotherBeginsWithItsText(t *testing.T) {
	f := deploy(t, sim.Version("v0"))
	for _, version := range []string{"v1", "v10"} {
		f.change(sim.Version(version), sim.Replicas(0))
	}
	for _, version := range []string{"v10", "v1"} {
		f.change(sim.Traffic(sim.Split{version: 100}))
	}
	const waiting = "TrafficNotSwitched: stacks not ready: app-"
	wantOrder(t, f.warnings(), waiting+"v10", waiting+"v1")
}
