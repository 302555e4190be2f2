package await

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// outcome is what a Condition is to return. Without text, that is success.
type outcome struct {
	kind failure.Kind
	text string
}

func (want outcome) check(t *testing.T, name, pending string, err error) {
	t.Helper()
	if err != nil {
		pending = err.Error()
	}
	if failure.KindOf(err) != want.kind || !strings.Contains(pending, want.text) || want.text == "" && pending != "" {
		t.Errorf("%s: got %q of kind %d, want %+v", name, pending, failure.KindOf(err), want)
	}
}

func TestWaitForTheTemplateOfAWorkload(t *testing.T) {
	referring, promoted := viewtest.Referring, viewtest.Promoted
	aborted := func(f *viewtest.Fixture) {
		viewtest.Failed(v1.OutcomeAborted, v1.ReasonDeadlineExceeded)(f)
		f.Set.Status.Release.Reason = v1.ReasonDeadlineExceeded
	}
	targeted := func(f *viewtest.Fixture) { f.Set.Status.Release.Target, f.Set.Status.Release.Pending = "app-d", true }
	refused := referring("d", nil, promoted, viewtest.Reports(v1.ConditionStalled, v1.ReasonFieldApplied))
	afterAbort, unseen := referring("d", nil, aborted), outcome{0, "has not taken up the pod template of CloneSet shop"}
	for name, test := range map[string]struct {
		// states are a minute apart, and the last is judged.
		states []*view.App
		want   outcome
	}{
		"stable":             {[]*view.App{referring("c", nil, promoted)}, outcome{}},
		"at a step":          {[]*view.App{referring("c", nil)}, outcome{0, "approval of attempt 2"}},
		"aborted":            {[]*view.App{referring("c", nil, aborted)}, outcome{failure.Failed, "is aborted"}},
		"an earlier success": {[]*view.App{referring("d", nil, promoted)}, unseen},
		"an earlier failure": {[]*view.App{afterAbort, afterAbort}, unseen},
		"earlier conditions": {[]*view.App{referring("d", nil, aborted, targeted)}, unseen},
		"an unseen revert":   {[]*view.App{referring("b", nil, promoted)}, unseen},
		"a stall may be old": {[]*view.App{refused}, outcome{0, "last said: the finding"}},
		"a stall that lasts": {[]*view.App{refused, refused}, outcome{failure.Stuck, "the finding"}},
		"no label":           {[]*view.App{referring("c", viewtest.OptedOut, promoted)}, outcome{failure.Stuck, "label"}},
		"Kruise is behind":   {[]*view.App{referring("c", viewtest.Unobserved, promoted)}, outcome{0, "of CloneSet shop"}},
		"a later one is next": {
			[]*view.App{referring("d", nil, promoted), referring("c", nil, promoted)},
			outcome{failure.Superseded, "app-d was superseded"},
		},
	} {
		now := time.Unix(0, 0)
		var pending string
		var err error
		wait := &Version{Now: func() time.Time { return now }}
		for _, a := range test.states {
			pending, err = wait.Progress(a)
			now = now.Add(time.Minute)
		}
		test.want.check(t, name, pending, err)
	}
}

func TestDetachable(t *testing.T) {
	referring, promoted := viewtest.Referring, viewtest.Promoted
	aborted := viewtest.Failed(v1.OutcomeAborted, v1.ReasonAbortedByCommand)
	overridden := func(f *viewtest.Fixture) { f.Set.Status.Release.Overridden = true }
	unpromoted := outcome{failure.Declined, "revert it to that of app-b"}
	for name, test := range map[string]struct {
		app  *view.App
		want outcome
	}{
		"at rest":            {referring("c", nil, promoted), outcome{}},
		"with a template":    {viewtest.MidRelease(promoted), outcome{failure.Refused, "no spec.workloadRef"}},
		"at a step":          {referring("c", nil), outcome{failure.Declined, "app-c is under way"}},
		"watched":            {referring("c", nil, viewtest.Watching), outcome{failure.Declined, "under way"}},
		"overridden":         {referring("c", nil, promoted, overridden), outcome{failure.Declined, "resume"}},
		"aborted":            {referring("c", nil, aborted), unpromoted},
		"without the label":  {referring("c", viewtest.OptedOut, aborted), unpromoted},
		"an unseen template": {referring("d", nil, promoted), outcome{failure.Declined, "has not been promoted"}},
		"reverted":           {referring("b", nil, aborted), outcome{}},
		"being reverted":     {referring("b", nil, viewtest.StuckAbort(5)), outcome{0, "the release waits for"}},
		"Kruise is behind":   {referring("c", viewtest.Unobserved, promoted), outcome{0, "has not acted"}},
		"edited since":       {referring("d", viewtest.GivenBack, promoted), outcome{}},
	} {
		pending, err := Detachable(test.app)
		test.want.check(t, name, pending, err)
	}
}

func TestGivenBack(t *testing.T) {
	pinned := func(name string, annotations map[string]string) model.Objects {
		return model.Objects{&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations},
			Spec:       corev1.ServiceSpec{Selector: map[string]string{model.LabelRevision: "c"}},
		}}
	}
	shared := pinned("shop", map[string]string{v1.AnnotationSharedService: "true"})
	back := viewtest.Referring("c", viewtest.GivenBack, viewtest.Promoted)
	for name, test := range map[string]struct {
		app        *view.App
		belongings steer.Belongings
		want       string
	}{
		"held":               {viewtest.Referring("c", viewtest.OptedOut), steer.Belongings{}, "CloneSet shop back"},
		"pinned":             {back, steer.Belongings{Borrowed: pinned("shop", nil)}, "Service shop back"},
		"taken over":         {back, steer.Belongings{Borrowed: shared}, ""},
		"shared and narrow":  {back, steer.Belongings{Services: shared}, "Service shop does not select"},
		"serving and narrow": {back, steer.Belongings{Services: pinned("app-c", nil)}, "Service app-c does not select"},
		"idle and narrow":    {back, steer.Belongings{Services: pinned("app-b", nil)}, ""},
	} {
		outcome{0, test.want}.check(t, name, GivenBack(test.app, test.belongings), nil)
	}
}
