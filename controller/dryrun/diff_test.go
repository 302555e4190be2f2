package dryrun

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
)

func TestDiffShowsEachChangeInFull(t *testing.T) {
	long := strings.Repeat("long", 100)
	service := func(ports ...int32) *corev1.Service {
		made := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "app"}}
		for _, port := range ports {
			made.Spec.Ports = append(made.Spec.Ports, corev1.ServicePort{Port: port})
		}
		return made
	}
	for name, test := range map[string]struct {
		write change.Write
		want  string
	}{
		"a creation, with text that must not reach a terminal": {
			change.Write{Verb: change.Create, Want: &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: "app"},
				Data:       map[string]string{"a\x1b.b": "\x1b[2J\n" + long},
			}},
			`+ data["a\x1b.b"]: "\x1b[2J\n` + long + "\"\n+ metadata.name: \"app\"\n",
		},
		"a changed value": {
			change.Write{Verb: change.Update, Live: service(80, 81), Want: service(80, 2000000000)},
			"- spec.ports[1].port: 81\n+ spec.ports[1].port: 2000000000\n",
		},
		"a removed item": {
			change.Write{Verb: change.Update, Live: service(80, 81), Want: service(80)},
			"- spec.ports[1].port: 81\n- spec.ports[1].targetPort: 0\n",
		},
		"a deletion": {change.Write{Verb: change.Delete, Live: service(80)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if have := DiffWrite(&test.write); have != test.want {
				t.Errorf("the diff is\n%swant\n%s", have, test.want)
			}
		})
	}
}
