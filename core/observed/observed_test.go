package observed_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAFaultInOneStackHarmsNoOther(t *testing.T) {
	tooMany := make([]v1.ConfigurationResource, model.MaxListLength+1)
	for name, c := range map[string]struct {
		edit                       func(*fixtures.Stack)
		invalidSpec, invalidRoutes bool
		findings                   string
	}{
		"none": {edit: func(*fixtures.Stack) {}},
		"too long a list": {
			func(s *fixtures.Stack) { s.Spec.ConfigurationResources = tooMany }, true, true, "app-v2 Stalled LimitExceeded",
		},
		"nothing to select pods by": {
			func(s *fixtures.Stack) { s.Labels, s.Deployment = nil, nil }, true, true, "app-v2 Stalled InvalidSpec",
		},
		"no port for the routes": {
			func(s *fixtures.Stack) { s.Spec.PodTemplate.Spec.Containers[0].Ports = nil }, false, true,
			"app-v2 Stalled InvalidSpec",
		},
	} {
		app := fixtures.NewApp(fixtures.Version{Percent: 100, Pods: 3}, fixtures.Version{Pods: 1})
		c.edit(app.Stacks[1])
		o, found := observed.Read(app.Container())
		fixtures.Expect(t, name, fixtures.Summary(found), c.findings)
		fixtures.Expect(t, name+": InvalidSpec", o.Stacks[1].InvalidSpec, c.invalidSpec)
		fixtures.Expect(t, name+": InvalidRoutes", o.Stacks[1].InvalidRoutes, c.invalidRoutes)
		fixtures.Expect(t, name+": the other's InvalidRoutes", o.Stacks[0].InvalidRoutes, false)
		fixtures.Expect(t, name+": the weights", o.Routes.Weights(), fixtures.Percents(100, 0))
	}
}
