package await

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRestart(t *testing.T) {
	const at = "2026-01-02T15:04:05.000Z"
	for want, edit := range map[string]func(*v1.Stack){
		`"" <nil>`:                    func(*v1.Stack) {},
		"has not begun":               func(s *v1.Stack) { s.Status.Conditions[1].Message = "an earlier one" },
		"is not ready yet":            func(s *v1.Stack) { s.Status.Conditions[0].Status = metav1.ConditionFalse },
		"1 of the 2 pods of app-b":    func(s *v1.Stack) { s.Status.Replicas = 3 },
		"0 of the 2 pods of app-b":    func(s *v1.Stack) { s.Status.UpdatedReplicas = 0 },
		"app-b is stalled":            func(s *v1.Stack) { s.Status.Conditions[0].Type = v1.ConditionStalled },
		"app-b was replaced or remov": func(s *v1.Stack) { s.Annotations = nil },
		"app-b was deleted":           func(s *v1.Stack) { s.DeletionTimestamp = &metav1.Time{} },
	} {
		a := viewtest.MidRelease(func(f *viewtest.Fixture) {
			s := f.Stacks[1]
			s.Annotations, s.Status.Replicas = map[string]string{v1.AnnotationRestartedAt: at}, 2
			s.Status.Conditions = []metav1.Condition{
				{Type: v1.ConditionReady, Status: metav1.ConditionTrue},
				{Type: v1.ConditionRestarted, Status: metav1.ConditionTrue, Message: at},
			}
			edit(s)
		})
		pending, err := Restart(steer.Restart{At: at, Stacks: []string{"app-b"}})(a)
		if got := fmt.Sprintf("%q %v", pending, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
