package service_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/service"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPorts(t *testing.T) {
	const (
		ofContainers = "http 80/TCP to 80, port-1-0 53/UDP to 53"
		ofSpec       = "web 8080/TCP to http, admin 9090/TCP to 9090"
		remedy       = " is no port of the Service: add it to spec.service.ports or to a container's ports"
	)
	containers := []corev1.Container{
		{Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 80}}},
		{Ports: []corev1.ContainerPort{{ContainerPort: 53, Protocol: corev1.ProtocolUDP}}},
	}
	listed := &v1.Service{Ports: []corev1.ServicePort{
		{Name: "web", Port: 8080, TargetPort: intstr.FromString("http")}, {Name: "admin", Port: 9090},
	}}
	for name, c := range map[string]struct {
		spec       *v1.Service
		containers []corev1.Container
		backend    *intstr.IntOrString
		want       string
	}{
		"the containers' ports":    {nil, containers, nil, ofContainers},
		"a spec that lists none":   {&v1.Service{}, containers, nil, ofContainers},
		"the spec's own ports":     {listed, containers, nil, ofSpec},
		"a backend by number":      {nil, containers, new(intstr.FromInt32(53)), ofContainers},
		"a backend by name":        {listed, containers, new(intstr.FromString("web")), ofSpec},
		"a target is no backend":   {listed, containers, new(intstr.FromString("http")), `backendPort "http"` + remedy},
		"a number that is in text": {nil, containers, new(intstr.FromString("80")), `backendPort "80"` + remedy},
		"no port":                  {nil, nil, nil, service.ErrNoPort.Error()},
	} {
		s := &model.Stack{Stack: &v1.Stack{}}
		s.Spec.Service = c.spec.DeepCopy()
		ports, err := service.Ports(s, &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: c.containers}}, c.backend)
		var got []string
		for _, port := range ports {
			got = append(got, fmt.Sprintf("%s %d/%s to %s", port.Name, port.Port, port.Protocol, port.TargetPort.String()))
		}
		if err != nil {
			got = append(got, err.Error())
		}
		fixtures.Expect(t, name, strings.Join(got, ", "), c.want)
		fixtures.Expect(t, name+": the spec afterwards", s.Spec.Service, c.spec)
	}
}

func TestPlanAndCurrent(t *testing.T) {
	const update = "update Service app-v1"
	// Each call gives other pointers, as the spec and the live object have.
	wanted := func() corev1.ServiceSpec {
		return corev1.ServiceSpec{
			Type: corev1.ServiceTypeClusterIP, Selector: map[string]string{"serving": "true"},
			Ports: []corev1.ServicePort{{Port: 80, AppProtocol: new("http")}},
		}
	}
	state := &workload.State{Selector: map[string]string{"leader": "true"}, ServingSelector: wanted().Selector}
	for name, c := range map[string]struct {
		edit    func(*fixtures.Stack)
		plan    string
		current bool
	}{
		"at rest":          {func(*fixtures.Stack) {}, "", true},
		"a node port":      {func(s *fixtures.Stack) { s.Service.Spec.Ports[0].NodePort = 30000 }, "", true},
		"being deleted":    {func(s *fixtures.Stack) { s.Service.DeletionTimestamp = fixtures.Ago(0) }, "", false},
		"missing":          {func(s *fixtures.Stack) { s.Service = nil }, "create Service app-v1", false},
		"an earlier spec":  {func(s *fixtures.Stack) { s.Generation++ }, update, false},
		"another type":     {func(s *fixtures.Stack) { s.Service.Spec.Type = corev1.ServiceTypeNodePort }, update, true},
		"another selector": {func(s *fixtures.Stack) { s.Service.Spec.Selector = state.Selector }, update, true},
		"another port":     {func(s *fixtures.Stack) { s.Service.Spec.Ports[0].Port = 81 }, update, true},
		"no appProtocol":   {func(s *fixtures.Stack) { s.Service.Spec.Ports[0].AppProtocol = nil }, update, true},
		"a lost annotation": {func(s *fixtures.Stack) {
			s.Spec.Service = &v1.Service{Metadata: v1.Metadata{Annotations: map[string]string{"team": "shop"}}}
		}, update, true},
	} {
		app := fixtures.NewApp(fixtures.Version{Pods: 1})
		app.Stacks[0].Service.Annotations[v1.AnnotationManagedKeys] = "{}"
		app.Stacks[0].Service.Spec = wanted()
		c.edit(app.Stacks[0])
		b := app.Scope().Builder()
		s := &b.Container.Stacks[0]
		service.Plan(b, s, state, wanted().Ports)
		fixtures.Expect(t, name, fixtures.Summary(b.Set), c.plan)
		fixtures.Expect(t, name+": current", service.Current(s), c.current)
		for _, w := range b.Writes {
			written, _ := w.Want.(*corev1.Service)
			fixtures.Expect(t, name+": spec", string(change.Encode(written.Spec)), string(change.Encode(wanted())))
		}
	}
}
