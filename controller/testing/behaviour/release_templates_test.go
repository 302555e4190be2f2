package behaviour_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// fixedVersion is the version of the simulation's template with the image "fixed".
const fixedVersion = "v1-h0eb76b6"

func onChange(mode v1.OnChange) sim.Option {
	return func(set *v1.StackSet) { set.Spec.StackTemplate.OnChange = mode }
}

func withImage(image string) sim.Option {
	return func(set *v1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = image }
}

func TestNewStackReleasesAnEditAndRollsItsRevertBack(t *testing.T) {
	f := deployWithPlan(t, twoGates)
	wantEqual(t, "writes for turning it on", f.sentDuring(func() { f.change(onChange("NewStack")) }), nil)
	f.change(withImage("fixed"))
	f.wantWeights(sim.Split{"v1": 75, fixedVersion: 25})
	f.command(release.Promote, "v1")
	f.wantStable(fixedVersion)

	f.change(withImage("app"))
	f.wantStable("v1")
	f.wantAll(model.KindStack, "app-v1", "app-"+fixedVersion)
}

func TestTurningNewStackOffRollsNothingBack(t *testing.T) {
	f := deployWithPlan(t, "", onChange("NewStack"))
	f.change(withImage("fixed"))
	f.change(onChange(""))
	f.wantStable(fixedVersion)
}

func TestScalingIsAppliedInPlace(t *testing.T) {
	for _, mode := range []v1.OnChange{"NewStack", "Update"} {
		t.Run(string(mode), func(t *testing.T) {
			f := deploy(t, onChange(mode))
			f.change(sim.Replicas(5))
			f.wantSizes(sizes{"v1": 5})
			f.change(sim.Autoscaled(3, 9))
			f.wantBounds("v1", 3, 9)
			f.wantAll(model.KindStack, "app-v1")
		})
	}
}

func TestUpdateChangesTheStackUnlessThereIsARelease(t *testing.T) {
	f := deploy(t, onChange("Update"))
	image := func() string { return get[*appsv1.Deployment](f, "app-v1").Spec.Template.Spec.Containers[0].Image }
	f.change(withImage("fixed"))
	wantEqual(t, "image", image(), "fixed")

	f.change(releasePlan(twoGates), withImage("untested"))
	wantEqual(t, "image", image(), "fixed")
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "onChange", "NewStack")
	f.wantAll(model.KindStack, "app-v1")
}

func TestStacksOfOneVersionShareItsConfiguration(t *testing.T) {
	f := deployWithPlan(t, "", onChange("NewStack"),
		template("configurationResources: [{configMap: {name: app-v1-settings, data: {a: b}}}]"))
	f.change(withImage("fixed"))
	f.wantHealthy(f.set())
	before := f.All().Get(model.KindConfigMap, "app-v1-settings")
	wantEqual(t, "owners", len(before.GetOwnerReferences()), 2)
	f.deleteVersion("v1")
	f.wantAll(model.KindConfigMap, "app-v1-settings")
	wantEqual(t, "UID", f.All().Get(model.KindConfigMap, "app-v1-settings").GetUID(), before.GetUID())
}
