package viewtest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/view"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Referring is MidRelease for a StackSet that has borrowed the CloneSet "shop", whose template has some version.
// change, if set, edits that workload.
func Referring(version string, change func(*cloneset.CloneSet), edits ...func(*Fixture)) *view.App {
	var f *Fixture
	MidRelease(append(edits, func(edited *Fixture) { f = edited })...)
	f.Set.Spec.StackTemplate = v1.StackTemplate{}
	f.Set.Spec.WorkloadRef = &v1.WorkloadRef{Kind: v1.WorkloadCloneSet, Name: "shop"}
	live := &cloneset.CloneSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: "shop", Labels: map[string]string{v1.LabelReleasedBy: "app", v1.LabelBorrowedBy: "app"},
		},
		Status: cloneset.Status{CurrentRevision: "shop-b", UpdateRevision: "shop-" + version},
	}
	if change != nil {
		change(live)
	}
	return view.Join(f.Set, f.Stacks, &view.Referent{Workload: live})
}

// Unobserved is an edit of the workload that its own controller has yet to see.
func Unobserved(live *cloneset.CloneSet) { live.Generation++ }

// OptedOut takes the workload's label off.
func OptedOut(live *cloneset.CloneSet) { delete(live.Labels, v1.LabelReleasedBy) }

// GivenBack leaves the workload with no mark of the StackSet.
func GivenBack(live *cloneset.CloneSet) { live.Labels = nil }
