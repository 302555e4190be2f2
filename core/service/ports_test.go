package service_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/service"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPortsOfSidecarsAndRepeatedOnes(t *testing.T) {
	const sidecar = `{containers: [{ports: [{containerPort: 8080}]}], initContainers: [` +
		`{ports: [{containerPort: 1}]}, {restartPolicy: Always, ports: [{containerPort: 8443}]}]}`
	pair := func(second string) string {
		return `containers: [{ports: [{name: http, containerPort: 80}]}, {ports: [{` + second + `}]}]`
	}
	for name, test := range map[string]struct{ pod, backend, want string }{
		"a sidecar's is the backend":  {sidecar, "8443", "port-0-0 8080/TCP, port-2-0 8443/TCP"},
		"a sidecar's is not needed":   {sidecar, "8080", "port-0-0 8080/TCP"},
		"one number twice":            {pair(`name: web, containerPort: 80`), "80", "http 80/TCP"},
		"the backend is the second":   {pair(`name: web, containerPort: 80`), "web", "web 80/TCP"},
		"one number in two protocols": {pair(`containerPort: 80, protocol: UDP`), "80", "http 80/TCP, port-1-0 80/UDP"},
		"one name twice":              {pair(`name: http, containerPort: 81`), "http", "http 80/TCP, http-1 81/TCP"},
	} {
		var pods corev1.PodTemplateSpec
		if err := yaml.UnmarshalStrict([]byte(test.pod), &pods.Spec); err != nil {
			t.Fatal(err)
		}
		ports, err := service.Ports(&model.Stack{Stack: &v1.Stack{}}, &pods, new(intstr.Parse(test.backend)))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var got []string
		for _, port := range ports {
			got = append(got, fmt.Sprintf("%s %d/%s", port.Name, port.Port, port.Protocol))
		}
		fixtures.Expect(t, name, strings.Join(got, ", "), test.want)
	}
}
