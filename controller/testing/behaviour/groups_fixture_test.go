package behaviour_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// group lays the inside of a YAML flow mapping over the template's group.
func group(text string) sim.Option { return template("group: {" + text + "}") }

func image(name string) sim.Option {
	return func(set *v1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = name }
}

// deployGroups returns a cluster in which app-v1 runs as two groups of two pods, and is updated in place.
func deployGroups(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := deploy(t, append([]sim.Option{sim.InGroups(2), spec(`stackTemplate: {onChange: Update}`)}, options...)...)
	f.wait(5 * time.Second)
	return f
}

// roll makes an edit, and leaves time for all the groups that it replaces to drain.
func (f *fixture) roll(options ...sim.Option) {
	f.t.Helper()
	f.Change(options...)
	f.wait(3 * time.Minute)
}

func (f *fixture) pod(name string) *corev1.Pod {
	f.t.Helper()
	return get[*corev1.Pod](f, "app-v1-"+name)
}

func (f *fixture) record(index int) v1.GroupStatus {
	f.t.Helper()
	return f.stack("v1").Status.Group.Groups[index]
}

// wantImages checks the image of each pod, in the order of their names.
func (f *fixture) wantImages(want string) {
	f.t.Helper()
	var images []string
	for _, name := range f.names(groups.KindPod) {
		images = append(images, get[*corev1.Pod](f, name).Spec.Containers[0].Image)
	}
	wantEqual(f.t, "images", strings.Join(images, " "), want)
}

// podWrites is sentDuring for pods alone, each as "verb index", or "verb index-member".
func (f *fixture) podWrites(deed func()) (writes []string) {
	for _, write := range f.sentDuring(deed) {
		if verb, name, is := strings.Cut(write, " Pod app-v1-"); is {
			writes = append(writes, verb+" "+name)
		}
	}
	return writes
}

func (f *fixture) wantPodsUntouched(deed func()) {
	f.t.Helper()
	wantEqual(f.t, "writes to pods", f.podWrites(func() { deed(); f.wait(time.Minute) }), nil)
}
