package forecast

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAPlanDuringASplitSaysThatItSeesNoPods(t *testing.T) {
	for _, splitting := range []bool{false, true} {
		r := newRun(requestFor(stackSet + "  service: {split: Replicas}\n"))
		manifests, _ := r.read()
		if err := r.admit(t.Context(), manifests[0]); err != nil {
			t.Fatal(err)
		}
		r.layOver(manifests, nil)
		if splitting {
			service := &corev1.Service{ObjectMeta: metaOf(inShop(model.KindService, "app"))}
			service.OwnerReferences = []metav1.OwnerReference{model.Reference(manifests[0].stored)}
			service.Annotations = map[string]string{v1.AnnotationSharedService: "app", v1.AnnotationPodsLabelled: "true"}
			r.put(service)
		}
		r.planAll(t.Context(), manifests)
		if text := r.report.Text(false); strings.Contains(text, "sees no pods") != splitting {
			t.Errorf("with a split under way being %t, got:\n%s", splitting, text)
		}
	}
}
