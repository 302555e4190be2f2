package inspect

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
)

const (
	// urgentLists is how many lists for losses of health may be in flight. All others take turns.
	urgentLists = 4
	// routineGap follows each of the others, so that they take little of the client's rate limit.
	routineGap = 100 * time.Millisecond
	// listTimeout bounds one look, and with it how long a verdict can wait.
	listTimeout = 10 * time.Second
	// forbiddenRetry is how long no pods are listed after the role was found to lack the right.
	forbiddenRetry = 10 * time.Minute
)

// pace is when the pods of a Stack are looked at. The pause between looks doubles while they find nothing new.
type pace struct {
	// reaction is the delay of the first look, and of one for new counts.
	reaction          time.Duration
	shortest, longest time.Duration
}

func paceOf(query model.PodQuery) pace {
	if query.Urgent {
		// A replacement can crash without any change of the counts.
		return pace{reaction: 0, shortest: time.Second, longest: 10 * time.Second}
	}
	// Most Stacks that are short of pods are merely starting, and are done before anybody asks why.
	return pace{reaction: 3 * time.Second, shortest: 3 * time.Second, longest: 2 * time.Minute}
}

// follow looks at a Stack's pods again and again, until the context ends.
func (in *Inspector) follow(ctx context.Context, s *subject, query model.PodQuery) {
	p := paceOf(query)
	pause, due := p.shortest, time.Now().Add(p.reaction)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.recounted:
			if soon := time.Now().Add(p.reaction); soon.Before(due) {
				due = soon
			}
			pause = p.shortest
		case <-time.After(time.Until(due)):
			report, changesAt := in.look(ctx, s.owner.Namespace, query)
			if in.keep(ctx, s, report) {
				pause = p.shortest
			}
			due = time.Now().Add(pause)
			if !changesAt.IsZero() && changesAt.Before(due) {
				due = model.Later(changesAt, time.Now().Add(p.shortest))
			}
			pause = min(2*pause, p.longest)
		}
	}
}

// look lists the pods once. It also returns when time alone would change the report, or zero.
func (in *Inspector) look(ctx context.Context, namespace string, query model.PodQuery) (model.PodReport, time.Time) {
	unread := model.PodReport{Stack: query.Stack, SinceLoss: query.Urgent, Unread: true}
	slots, gap := in.routine, routineGap
	if query.Urgent {
		slots, gap = in.urgent, 0
	}
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return unread, time.Time{}
	}
	if !in.mayList() {
		<-slots
		return unread, time.Time{}
	}
	defer time.AfterFunc(gap, func() { <-slots })

	listing, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var found model.PodSummary
	clock := model.NewClock(time.Now())
	all, err := in.config.Lister.ListPods(listing, namespace, query.Selector, query.Urgent, func(pod *corev1.Pod) {
		found = found.Or(podstatus.Examine(pod, clock))
	})
	if ctx.Err() == nil {
		in.noteAnswer(err)
	}
	// One failed pod is proof. That none has failed takes them all.
	if (err != nil || !all) && found.Trouble != model.PodFailed {
		return unread, time.Time{}
	}
	return model.PodReport{Stack: query.Stack, SinceLoss: query.Urgent, PodSummary: found}, clock.NextDeadline()
}

// mayList lets one list through in every forbiddenRetry while the role lacks the right.
func (in *Inspector) mayList() bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.forbiddenAt.IsZero() {
		return true
	}
	if time.Since(in.forbiddenAt) < forbiddenRetry {
		return false
	}
	in.forbiddenAt = time.Now()
	return true
}

func (in *Inspector) noteAnswer(err error) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	switch {
	case err == nil:
		in.forbiddenAt = time.Time{}
	case !apierrors.IsForbidden(err):
		in.config.Log.WithError(err).Warn("Cannot find out why the pods of a Stack are not ready")
	case in.forbiddenAt.IsZero():
		in.forbiddenAt = time.Now()
		in.config.Log.Info("The role may not list pods, so statuses do not say why a pod is not ready")
	}
}

// keep stores a report, and reports whether it differs from the last. The owner is woken only if a plan could tell.
func (in *Inspector) keep(ctx context.Context, s *subject, report model.PodReport) bool {
	in.mutex.Lock()
	last, stopped := s.report, ctx.Err() != nil
	changed := !stopped && (last == nil || *last != report)
	// A Stack that goes from one stage of a usual start to the next gives a plan nothing to say.
	news := changed && (last == nil || report.SinceLoss || report.Why != last.Why || report.Unread != last.Unread)
	if changed {
		s.report, s.unseen = &report, s.unseen || news
	}
	in.mutex.Unlock()
	if news {
		in.config.Arrived(s.owner, report.SinceLoss)
	}
	return changed
}
