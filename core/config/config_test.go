package config_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPlan(t *testing.T) {
	secret := func(name string) v1.ConfigurationResource {
		return v1.ConfigurationResource{SecretRef: &corev1.LocalObjectReference{Name: name}}
	}
	inline := v1.ConfigurationResource{ConfigMap: &v1.InlineConfigMap{Name: "app-v1"}}
	for name, c := range map[string]struct {
		item          v1.ConfigurationResource
		off, podsWait bool
		want          string
	}{
		"inline":        {inline, false, true, "create ConfigMap app-v1"},
		"turned off":    {inline, true, false, "app-v1 Warning ConfigurationIgnored"},
		"adopted":       {secret("app-v1-free"), false, false, "update Secret app-v1-free"},
		"missing":       {secret("app-v1-none"), false, true, "app-v1 Stalled ConfigurationMissing"},
		"another's":     {secret("app-v1-taken"), false, true, "app-v1 Stalled NameTaken"},
		"a longer name": {secret("app-v10"), false, true, "app-v1 Stalled InvalidSpec"},
	} {
		app := fixtures.NewApp(fixtures.Version{Pods: 1})
		app.Options.Flags.Turn(model.FlagConfigMaps, !c.off)
		app.Options.Flags.Turn(model.FlagSecrets, !c.off)
		app.Extra = model.Objects{
			model.StubOf(&corev1.Secret{ObjectMeta: fixtures.Meta("app-v1-free")}),
			model.StubOf(&corev1.Secret{ObjectMeta: fixtures.Meta("app-v1-taken", &v1.Stack{ObjectMeta: fixtures.Meta("x")})}),
		}
		app.Stacks[0].Spec.ConfigurationResources = []v1.ConfigurationResource{c.item, c.item}
		b := app.Scope().Builder()
		fixtures.Expect(t, name+": the pods wait", !config.Plan(b, &b.Container.Stacks[0]).Done(), c.podsWait)
		fixtures.Expect(t, name, fixtures.Summary(b.Set), c.want)
	}
}
