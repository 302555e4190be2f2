package behaviour_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const settings = "app-v1-settings"

func withSettings(name, mode string) sim.Option {
	return func(set *v1.StackSet) {
		withConfiguration(`[{configMap: {name: ` + name + `, data: {MODE: ` + mode + `}}}]`)(set)
		source := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
		set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: source}}
	}
}

// settingsOf returns the ConfigMap that the pods of a Stack read.
func (f *fixture) settingsOf(stack string) *corev1.ConfigMap {
	f.t.Helper()
	pod := get[*appsv1.Deployment](f, stack).Spec.Template.Spec
	return get[*corev1.ConfigMap](f, pod.Containers[0].EnvFrom[0].ConfigMapRef.Name)
}

func (f *fixture) wantMode(stack, mode string) {
	f.t.Helper()
	wantEqual(f.t, "the data of "+stack, f.settingsOf(stack).Data["MODE"], mode)
}

func TestAnEditOfInlineDataShips(t *testing.T) {
	f := deployWithPlan(t, twoGates, onChange(v1.OnChangeNewStack), withSettings(settings, "one"))
	f.change(withSettings(settings, "two"))
	edited := f.Release().Candidate
	f.wantMode("app-v1", "one")
	f.wantMode(edited, "two")
	f.wantNoWarning()

	// A raise reaches both Stacks, and leaves the new one its own ConfigMap.
	f.change(sim.Replicas(6))
	wantEqual(t, "replicas of the stable Stack", *f.stack("v1").Spec.Replicas, 6)
	f.command(release.Promote, "v1")
	f.wantStable(strings.TrimPrefix(edited, "app-"))
	f.wantMode(edited, "two")

	f.change(withSettings(settings, "one"))
	f.wantStable("v1")
	f.change(withSettings(settings, "two"))
	f.wantStable(strings.TrimPrefix(edited, "app-"))
	f.wantAll(model.KindStack, "app-v1", edited)

	// A further edit shares the copy, which outlives the Stack that made it.
	f.change(withImage("fixed"))
	f.command(release.Promote, "v1")
	f.Delete(model.KindStack, edited)
	f.deleteVersion("v1")
	f.wantMode(f.Release().Stable, "two")
	f.wantAll(model.KindConfigMap, f.settingsOf(f.Release().Stable).Name)
	f.wantHealthy(f.set())
}

func TestACopyOfInlineDataStaysWithItsStack(t *testing.T) {
	f := deploy(t, onChange(v1.OnChangeNewStack), withSettings(settings, "one"))
	f.change(withSettings(settings, "two"))
	edited := f.names(model.KindStack)[1]
	wantEqual(t, "writes for turning NewStack off", f.sentDuring(func() { f.change(onChange("")) }), nil)
	f.wantHealthy(f.set())
	f.change(onChange(v1.OnChangeUpdate), withSettings(settings, "three"))
	f.wantMode("app-v1", "one")
	f.wantMode(edited, "three")
	f.wantHealthy(f.set())
}

func TestTheCopyOfALongNameFits(t *testing.T) {
	name := "app-v1-" + strings.Repeat("a", 236) + ".settings1"
	f := deployWithPlan(t, "", onChange(v1.OnChangeNewStack), withSettings(name, "one"))
	f.change(withSettings(name, "two"))
	f.wantMode(f.Release().Stable, "two")
	wantEqual(t, "faults of the name", validation.IsDNS1123Subdomain(f.settingsOf(f.Release().Stable).Name), nil)
	f.wantHealthy(f.set())
}

func TestAnArmHasTheInlineDataOfTheStackThatItCopies(t *testing.T) {
	const plan = `steps: [{approve: true, experiment: {duration: 1h,
		arms: [{name: old, from: Stable}, {name: new, from: Candidate}]}}]`
	f := deployWithPlan(t, plan, onChange(v1.OnChangeNewStack), withSettings(settings, "one"))
	f.change(withSettings(settings, "two"))
	modes := map[string]string{}
	for _, name := range f.names(model.KindStack) {
		if arm := get[*v1.Stack](f, name).Annotations[v1.AnnotationArm]; arm != "" {
			modes[arm] = f.settingsOf(name).Data["MODE"]
		}
	}
	wantEqual(t, "the arms' data", modes, map[string]string{"old": "one", "new": "two"})
}

func TestEveryReferenceFollowsEditedInlineItems(t *testing.T) {
	const container = `image: app, ports: [{containerPort: 80}],
		envFrom: [{configMapRef: {name: app-v1-map}}, {secretRef: {name: app-v1-tokens}}, {secretRef: {name: app-v1-map}}],
		env: [{name: A, valueFrom: {configMapKeyRef: {name: app-v1-map, key: a}}},
		{name: B, valueFrom: {secretKeyRef: {name: app-v1-tokens, key: b}}}]`
	const pod = `{spec: {containers: [{name: app, ` + container + `}], initContainers: [{name: init, ` + container + `}],
		imagePullSecrets: [{name: app-v1-tokens}],
		volumes: [{name: a, configMap: {name: app-v1-map}}, {name: b, secret: {secretName: app-v1-tokens}},
		{name: c, projected: {sources: [{configMap: {name: app-v1-map}}, {secret: {name: app-v1-tokens}}]}},
		{name: d, csi: {driver: d.test, nodePublishSecretRef: {name: app-v1-tokens}}}]}}`
	items := func(value string) sim.Option {
		return withConfiguration(`[{configMap: {name: app-v1-map, data: {a: ` + value + `}}},
			{platformCredentialsSet: {name: app-v1-tokens, tokens: {b: {privileges: [` + value + `]}}}}]`)
	}
	f := deployWithPlan(t, "", onChange(v1.OnChangeNewStack), items("read"),
		template(`{podTemplate: `+pod+`, group: {size: 2, leaderTemplate: `+pod+`}}`))
	f.change(items("write"))
	edited := get[*v1.Stack](f, f.Release().Stable)

	made := edited.Spec.ConfigurationResources
	configMap, tokens := made[0].ConfigMap.Name, made[1].PlatformCredentialsSet.Name
	wantEqual(t, "the new data", get[*corev1.ConfigMap](f, configMap).Data["a"], "write")
	wantEqual(t, "the old data", get[*corev1.ConfigMap](f, "app-v1-map").Data["a"], "read")
	for name, want := range map[string]string{tokens: "write", "app-v1-tokens": "read"} {
		wantEqual(t, name, get[*v1.PlatformCredentialsSet](f, name).Spec.Tokens["b"].Privileges, []string{want})
	}
	for _, name := range []string{edited.Name + "-0", edited.Name + "-0-1"} {
		counts := map[string]int{}
		text := string(change.Encode(get[*corev1.Pod](f, name).Spec))
		for _, reference := range regexp.MustCompile(`app-v1-(map|tokens)[-\w]*`).FindAllString(text, -1) {
			counts[reference]++
		}
		// The two that stay are those to a Secret which only has the ConfigMap's name.
		wantEqual(t, "references of "+name, counts, map[string]int{configMap: 6, tokens: 8, "app-v1-map": 2})
	}
}

func TestAnEditOfInlineDataThatNoPodNamesIsReported(t *testing.T) {
	data := func(value string) sim.Option {
		return withConfiguration(`[{configMap: {name: app-v1-settings, data: {MODE: ` + value + `}}}]`)
	}
	f := deployWithPlan(t, "", onChange(v1.OnChangeNewStack), data("one"))
	f.change(data("two"))
	f.wantIgnored("spec.stackTemplate.spec.configurationResources[0]", "give it a new name")
	f.wantAll(model.KindConfigMap, settings)
}

// An earlier controller gave the edited Stack the first one's ConfigMap.
func TestAStackThatSharesOutdatedDataIsReportedAndNotRestarted(t *testing.T) {
	f := deploy(t, onChange(v1.OnChangeNewStack), withSettings(settings, "one"))
	f.Change(withSettings(settings, "two"))
	earlier := stackOf(f.set())
	earlier.Name, earlier.Labels[v1.LabelStackVersion] = "app-v1-h0000000", "v1-h0000000"
	earlier.Annotations = map[string]string{v1.AnnotationTemplateVersion: "v1"}
	f.Put(earlier)
	writes := f.sentDuring(f.settle)

	wantEqual(t, "whether a Stack was written", slices.ContainsFunc(writes, func(write string) bool {
		return strings.Contains(write, " Stack ")
	}), false)
	f.wantMode(earlier.Name, "one")
	f.wantIgnored("configurationResources[0]", "shared with Stack app-v1")
}
