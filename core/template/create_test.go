package template_test

import (
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCreationOfAVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1":                    "",
		"v2":                    "create Stack app-v2",
		"":                      "create Stack app-default",
		"deleted":               "",
		"foreign":               "app Stalled NameTaken",
		"1.2":                   "create Stack app-1-2",
		"1..2":                  "app Stalled InvalidSpec",
		strings.Repeat("v", 60): "app Stalled InvalidSpec",
	} {
		app := fixtures.NewApp(fixtures.Version{Pods: 1})
		app.Extra = model.Objects{&v1.Stack{ObjectMeta: fixtures.Meta("app-foreign")}}
		app.Set.Status.ObservedStackVersion = "deleted"
		app.Set.Spec.StackTemplate.Spec.Version = version
		fixtures.Expect(t, "version "+version, fixtures.Summary(template.PlanCreation(app.Scope())), want)
	}
}

func TestEditsOfTheTemplate(t *testing.T) {
	const update, ignored = "update Stack app-v1", "app Warning TemplateIgnored"
	for name, c := range map[string]struct {
		onChange v1.OnChange
		image    string
		replicas int32
		newStack bool
		want     string
	}{
		"no edit":                 {"", "app:v1", 1, false, ""},
		"ignored by default":      {"", "other", 1, false, ignored},
		"updated in place":        {v1.OnChangeUpdate, "other", 1, false, update},
		"a new Stack":             {v1.OnChangeNewStack, "other", 1, true, ""},
		"no new Stack for a size": {v1.OnChangeNewStack, "app:v1", 2, false, update},
	} {
		app := fixtures.NewApp(fixtures.Version{Pods: 1})
		edited := &app.Set.Spec.StackTemplate
		edited.OnChange = c.onChange
		edited.Spec.PodTemplate.Spec.Containers[0].Image = c.image
		edited.Spec.Replicas = &c.replicas
		got := template.PlanEdit(app.Scope())
		fixtures.Expect(t, name, fixtures.Summary(got), c.want)
		hashed := strings.HasPrefix(template.CurrentVersion(app.Container()), "v1-h")
		fixtures.Expect(t, name+": a hashed version", hashed, c.newStack)
	}
}
