package change_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func setSpec(want *corev1.Service) { want.Spec.ExternalName = "wanted" }

func stackService() (*change.Builder, *corev1.Service, change.Desired) {
	app := fixtures.NewApp(fixtures.Version{Pods: 1})
	b := app.Scope().Builder()
	return b, app.Stacks[0].Service, change.ForStack(&b.Container.Stacks[0], "app-v1", change.TopicService)
}

func TestSyncAndInSync(t *testing.T) {
	const update = "update Service app-v1"
	for name, c := range map[string]struct {
		missing, managed, outdated, due, drifted, inSync bool
		want                                             string
	}{
		"at rest":                  {inSync: true},
		"missing":                  {missing: true, want: "create Service app-v1"},
		"from an earlier spec":     {outdated: true, want: update},
		"due":                      {due: true, want: update},
		"drift":                    {drifted: true, managed: true, want: update},
		"inherited drift":          {drifted: true, inSync: true, want: "app-v1 Warning Drifted"},
		"inherited drift, and due": {drifted: true, due: true, want: update},
	} {
		b, live, want := stackService()
		want.Due, want.Drifted = c.due, c.drifted
		switch {
		case c.missing:
			live = nil
		case c.managed:
			live.Annotations[v1.AnnotationManagedKeys] = "{}"
		case c.outdated:
			live.Annotations[v1.AnnotationStackGeneration] = "0"
		}
		fixtures.Expect(t, name+": in sync", change.InSync(b.Container, live, want, setSpec), c.inSync)
		fixtures.Expect(t, name+": done", change.Sync(b, live, want, setSpec).Done(), c.inSync)
		fixtures.Expect(t, name, fixtures.Summary(b.Set), c.want)
	}
}

func TestOnlyManagedKeysAreDropped(t *testing.T) {
	b, live, want := stackService()
	live.Annotations = map[string]string{"old": "1", "theirs": "2", v1.AnnotationManagedKeys: `{"annotations":["old"]}`}
	want.Labels, want.Annotations = nil, map[string]string{"new": "3"}
	change.Sync(b, live, want, setSpec)
	fixtures.Expect(t, "the annotations", b.Writes[0].Want.GetAnnotations(), map[string]string{
		"theirs": "2", "new": "3", v1.AnnotationStackGeneration: "1", v1.AnnotationManagedKeys: `{"annotations":["new"]}`,
	})
	fixtures.Expect(t, "the live object's annotation", live.Annotations["old"], "1")
}

func TestWhatTheServerRewritesIsNotSentAgain(t *testing.T) {
	b, live, want := stackService()
	want.Due = true
	change.Sync(b, live, want, setSpec)
	stored := b.Writes[0].Want.(*corev1.Service).DeepCopy()
	stored.Spec.ExternalName = "rewritten"
	c := b.Container
	fixtures.Expect(t, "in sync before it is known", change.InSync(c, stored, want, setSpec), false)

	outcomes := []change.Outcome{{Result: change.Applied, Object: stored}}
	c.Memo.ServerRewrites = change.ServerRewrites(c, b.Ordered(), outcomes)
	fixtures.Expect(t, "in sync once it is known", change.InSync(c, stored, want, setSpec), true)
	fixtures.Expect(t, "no write", change.Sync(b, stored, want, setSpec).Done(), true)
	stored.Spec.ExternalName = "edited"
	fixtures.Expect(t, "in sync after an edit", change.InSync(c, stored, want, setSpec), false)
}
