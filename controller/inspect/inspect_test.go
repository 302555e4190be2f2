package inspect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
)

var (
	owner   = model.Owner{Namespace: "shop", UID: "set"}
	routine = model.PodQuery{Stack: "stack", Selector: "a=b"}
	urgent  = model.PodQuery{Stack: "stack", Selector: "a=b", Urgent: true}
)

// answer is how the server answers a list.
type answer struct {
	takes              time.Duration
	crashed, cutsShort bool
	err                error
}

// rig is an inspector with its API server, on a clock that moves only when the test waits.
type rig struct {
	*Inspector
	t *testing.T

	lock                         sync.Mutex
	answer                       answer
	lists, wakes, inFlight, peak int
}

func withRig(t *testing.T, first answer, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, answer: first}
		log, _ := logtest.NewNullLogger()
		r.Inspector = New(Config{Lister: r, Log: log, Arrived: func(model.Owner, bool) { r.edit(func() { r.wakes++ }) }})
		defer r.Close()
		test(r)
	})
}

func (r *rig) edit(change func()) {
	r.lock.Lock()
	defer r.lock.Unlock()
	change()
}

func (r *rig) ListPods(ctx context.Context, _, _ string, _ bool, visit func(*corev1.Pod)) (bool, error) {
	var a answer
	r.edit(func() { a, r.lists, r.inFlight, r.peak = r.answer, r.lists+1, r.inFlight+1, max(r.peak, r.inFlight+1) })
	defer r.edit(func() { r.inFlight-- })
	select {
	case <-time.After(a.takes):
	case <-ctx.Done():
		return false, ctx.Err()
	}
	if a.crashed {
		end := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
		visit(&corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "app", State: end}}}})
	}
	return !a.cutsShort, a.err
}

func (r *rig) ask(queries ...model.PodQuery) { r.Want(owner, queries) }

// after lets time go by, and returns the number of lists so far.
func (r *rig) after(duration time.Duration) (lists int) {
	time.Sleep(duration)
	synctest.Wait()
	r.edit(func() { lists = r.lists })
	return lists
}

func (r *rig) wantReport(trouble model.Trouble, sinceLoss, unread bool) {
	r.t.Helper()
	reports := r.Reports(owner)
	got, has := reports.Of("stack")
	if !has || got.Trouble != trouble || got.SinceLoss != sinceLoss || got.Unread != unread {
		r.t.Errorf("got %+v, want the trouble %d, SinceLoss %v and Unread %v", reports, trouble, sinceLoss, unread)
	}
}

func many(n int, urgent bool) (queries []model.PodQuery) {
	for i := range n {
		queries = append(queries, model.PodQuery{Stack: types.UID(fmt.Sprint(i)), Selector: "a=b", Urgent: urgent})
	}
	return queries
}

func TestAStackThatStartsAtOnceCostsNoList(t *testing.T) {
	withRig(t, answer{}, func(r *rig) {
		r.ask(routine)
		r.after(2 * time.Second)
		r.ask()
		if lists := r.after(time.Hour); lists != 0 || len(r.owners) != 0 {
			r.t.Errorf("%d lists, and %d owners are kept", lists, len(r.owners))
		}
	})
}

func TestLooksBackOffAndWakeOnlyForNews(t *testing.T) {
	withRig(t, answer{crashed: true}, func(r *rig) {
		r.ask(routine)
		lists := r.after(time.Hour)
		if lists > 40 || r.wakes != 1 || !r.Unseen(owner) {
			r.t.Errorf("an hour of one crash loop took %d lists and %d wakes", lists, r.wakes)
		}
		r.wantReport(model.PodFailed, false, false)

		r.edit(func() { r.answer = answer{} })
		recounted := routine
		recounted.Ready++
		r.ask(recounted)
		r.after(3 * time.Second)
		r.wantReport(model.NoTrouble, false, false)
	})
}

func TestALossIsLookedAtBeforeAllRoutine(t *testing.T) {
	withRig(t, answer{takes: time.Second, crashed: true}, func(r *rig) {
		r.Want(model.Owner{UID: "other"}, many(100, false))
		r.after(5 * time.Second)
		r.ask(urgent)
		r.after(time.Second)
		r.wantReport(model.PodFailed, true, false)
	})
}

func TestListsInFlightAreBounded(t *testing.T) {
	withRig(t, answer{takes: time.Second}, func(r *rig) {
		r.Want(model.Owner{UID: "other"}, many(100, false))
		r.ask(many(100, true)...)
		r.after(time.Minute)
		if reports := len(r.Reports(owner).Items); r.peak != urgentLists+1 || reports != 100 {
			r.t.Errorf("%d lists were in flight, and there are %d reports", r.peak, reports)
		}
	})
}

func TestOnlyAListBegunAfterALossSpeaksOfIt(t *testing.T) {
	withRig(t, answer{takes: time.Second, crashed: true}, func(r *rig) {
		r.ask(urgent)
		r.after(2500 * time.Millisecond) // The second list is under way.
		r.edit(func() { r.answer.crashed = false })
		r.ask(routine)
		r.ask(urgent)
		r.after(900 * time.Millisecond)
		r.wantReport(model.PodFailed, false, false)
		r.after(100 * time.Millisecond)
		r.wantReport(model.NoTrouble, true, false)
	})
}

func TestEveryQueryIsAnswered(t *testing.T) {
	for name, a := range map[string]answer{
		"an error": {err: errors.New("down")}, "no reply": {takes: time.Hour}, "too many pods": {cutsShort: true},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, a, func(r *rig) {
				r.ask(urgent)
				r.after(listTimeout)
				r.wantReport(model.NoTrouble, true, true)
			})
		})
	}
}

func TestAMissingRightIsRarelyTriedAgain(t *testing.T) {
	forbidden := fmt.Errorf("listing: %w", apierrors.NewForbidden(schema.GroupResource{}, "", nil))
	withRig(t, answer{err: forbidden}, func(r *rig) {
		r.ask(many(50, false)...)
		if lists := r.after(time.Hour); lists > 6 || r.Reports(owner).Expected {
			r.t.Errorf("%d forbidden lists in an hour, and reports are expected: %v", lists, r.Reports(owner).Expected)
		}
		r.edit(func() { r.answer = answer{} })
		r.after(forbiddenRetry + 2*time.Minute)
		if !r.Reports(owner).Expected {
			r.t.Error("the granted right was not noticed")
		}
	})
}
