package model

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Borrowed objects must be given back even if their StackSet went while no controller ran. So a workload
// that is borrowed without one has a stand-in: a StackSet that is being deleted, and that only the index knows.

// standInPrefix starts the UID of a stand-in, and the workload ends it. No real UID has a space.
const standInPrefix = "Loan "

// GoWith returns a workload, if it has opted in or is borrowed, and the
// objects that go with it, sorted by name and kind. The caller must not change the list.
func (x *Index) GoWith(workload Key) Objects { return x.byWorkload[workload] }

func (x *Index) putLendable(obj Object) {
	workload := x.kinds.workloadOf(obj)
	if workload.Name == "" {
		return
	}
	x.byWorkload[workload] = x.insert(x.byWorkload[workload], obj)
	if Borrower(obj) != "" {
		x.loans[workload]++
	}
}

func (x *Index) deleteLendable(obj Object) {
	workload := x.kinds.workloadOf(obj)
	if workload.Name == "" {
		return
	}
	if objects := x.byWorkload[workload]; len(objects) == 1 {
		delete(x.byWorkload, workload)
	} else {
		at := slices.Index(objects, obj)
		x.byWorkload[workload] = x.splice(objects, at, at+1)
	}
	if Borrower(obj) != "" {
		if x.loans[workload]--; x.loans[workload] == 0 {
			delete(x.loans, workload)
		}
	}
}

// StandIns yields the stand-ins of all abandoned loans, in no order.
func (x *Index) StandIns() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for workload := range x.loans {
			if standIn := x.StandIn(workload); standIn != nil && !yield(standIn) {
				return
			}
		}
	}
}

// StandIn returns the stand-in for a StackSet that has borrowed from a workload and is gone, or nil.
func (x *Index) StandIn(workload Key) Object {
	for _, obj := range x.byWorkload[workload] {
		if name := Borrower(obj); name != "" && x.referrer(workload, name) == nil {
			return &v1.StackSet{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: workload.Namespace, Name: name, UID: types.UID(standInPrefix + WorkloadText(workload)),
					Annotations:       map[string]string{v1.AnnotationController: LoanOf(obj).Controller},
					DeletionTimestamp: &metav1.Time{},
				},
				Spec: v1.StackSetSpec{WorkloadRef: &v1.WorkloadRef{Kind: v1.Workload(workload.Kind), Name: workload.Name}},
			}
		}
	}
	return nil
}

func (x *Index) standInOf(owner Owner) Object {
	if text, is := strings.CutPrefix(string(owner.UID), standInPrefix); is {
		return x.StandIn(parseWorkload(owner.Namespace, text))
	}
	return nil
}

// referrer returns the StackSet of a name if it refers to a workload, or may do so in a spec that cannot be read.
func (x *Index) referrer(workload Key, name string) Object {
	obj := x.Get(Key{KindStackSet, workload.Namespace, name})
	if set, readable := obj.(*v1.StackSet); readable && ReferenceOf(set) != workload {
		return nil
	}
	return obj
}

// lenderRoot returns the StackSet or the stand-in that looks after the workload which an object goes with, or nil.
func (x *Index) lenderRoot(obj Object) Object {
	workload := x.kinds.workloadOf(obj)
	if workload.Name == "" {
		return nil
	}
	live := x.Get(workload)
	name := cmp.Or(Borrower(obj), Borrower(live))
	if name == "" && live != nil {
		name = live.GetLabels()[v1.LabelReleasedBy]
	}
	if set := x.referrer(workload, name); set != nil {
		return set
	}
	return x.StandIn(workload)
}
