package apirules_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/apirules"
)

// Whether these rules are the API server's is for TestPlanAgreesWithTheAPIServer in e2e/scenarios to say.
func TestAFaultNamesItsFieldAndItsRemedy(t *testing.T) {
	container := func(fields string) string { return `containers: [{name: a, image: a, ` + fields + `}]` }
	for spec, want := range map[string]string{
		container(`volumeMounts: [{name: claim, mountPath: /a}]`): "",
		container(`volumeMounts: [{name: other, mountPath: /a}]`): "containers[0].volumeMounts[0].name " +
			`is "other", which names no volume of the pod: correct it, or add the volume`,
		container(`imagePullPolicy: always`): `containers[0].imagePullPolicy is "always": ` +
			`use one of ["Always" "IfNotPresent" "Never"]`,
		container(`resources: {requests: {cpu: 2}, limits: {cpu: 1}}`): `containers[0].resources.requests["cpu"] ` +
			"is above its limit: lower it, or raise the limit",
		container(`livenessProbe: {tcpSocket: {port: 0}}`): "containers[0].livenessProbe.tcpSocket.port " +
			"is 0: give 1 to 65535",
		container(`tty: true`) + "\ninitContainers: [{name: a, image: a}]": `initContainers[0].name is "a", ` +
			"as is an earlier one: change or remove one of them",
		container(`tty: true`) + "\nvolumes: [{name: a, secret: {secretName: a, defaultMode: 644}}]": "volumes[0]" +
			".secret.defaultMode is no file mode: write it in octal with a leading 0, such as 0644",
		container(`tty: true`) + "\nactiveDeadlineSeconds: 5": "activeDeadlineSeconds " +
			"is for pods that run to an end: remove it",
		`{}`: "containers is empty: add one",
	} {
		var template corev1.PodTemplateSpec
		if err := yaml.UnmarshalStrict([]byte(spec), &template.Spec); err != nil {
			t.Fatal(err)
		}
		var got string
		if err := apirules.ReplicatedPodTemplate("pods", &template, "claim"); err != nil {
			got = strings.TrimPrefix(err.Error(), "pods.spec.")
		}
		if got != want {
			t.Errorf("%s:\ngot  %q\nwant %q", spec, got, want)
		}
	}
}
