package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// TestATeamMayEditAtAnyTime edits the template and the replicas of a referenced workload at random moments of random
// releases, under faults and lagging caches. The audit judges the pods throughout. Then the team leaves.
func TestATeamMayEditAtAnyTime(t *testing.T) {
	t.Parallel()
	promotions := 0
	for run := range uint64(*runs * 8) {
		e := newEditing(rand.New(rand.NewPCG(*seed+run, 3)))
		if err := e.play(); err != nil {
			t.Errorf("with -seed %d: %v\n%s", *seed+run, err, strings.Join(e.log, "\n"))
		}
		promotions += len(e.audit.approved) - 1
	}
	if promotions == 0 {
		t.Error("no run has promoted anything")
	}
}

// editing is one such run.
type editing struct {
	*Simulation
	random *rand.Rand
	log    []string
}

func newEditing(random *rand.Rand) *editing {
	config := Config{Options: DefaultOptions(), Faults: Faults{}, Lag: map[model.Kind]time.Duration{}}
	// No process can fence a write that is still on its way when another process dies.
	faults := pick(random, []Fault{Refuse, LoseReply, Crash}, []Fault{Refuse, LoseReply, Delay})
	for range 15 {
		config.Faults[random.IntN(250)] = pick(random, faults...)
	}
	if random.IntN(2) == 0 {
		for _, kind := range config.Options.EnabledKinds() {
			config.Lag[kind] = pick(random, 0, 0, Round, 2*Round)
		}
	}
	tm := team{pick(random, v1.WorkloadDeployment, v1.WorkloadCloneSet), random.IntN(3) > 0}
	steps := []v1.Step{tm.batch("1", 0), tm.batch("50%", 25), tm.batch("100%", 50)}
	steps = slices.DeleteFunc(steps, func(v1.Step) bool { return random.IntN(3) == 0 })
	for i := range steps {
		steps[i].Approve, steps[i].Wait = random.IntN(2) == 0, pick(random, nil, For(5*time.Second))
	}
	set := tm.stackSet(Releasing(steps...), pick(random, ViaIngress, ViaGateway))
	if random.IntN(4) == 0 {
		set.Spec.Release.Watch = &v1.Watch{Duration: *For(20 * time.Second)}
	}
	e := &editing{Simulation: New(config), random: random}
	e.Install(NewWorkload(tm.kind, 1+random.Int32N(5)), NewService())
	e.Put(set)
	e.log = []string{fmt.Sprintf("%+v %s lagging %v", tm, change.Encode(set.Spec.Release), len(config.Lag) > 0)}
	return e
}

func (e *editing) play() error {
	if err := e.Wait(time.Minute); err != nil {
		return err
	}
	for i := 0; i < 12 && e.Err() == nil; i++ {
		e.note(e.meddle())
		for range pick(e.random, 0, 1, 2, 4, 8, 15, 40) {
			e.Step()
		}
	}
	if e.random.IntN(2) == 0 {
		if err := cmp.Or(e.rest("rest"), e.judgeRest()); err != nil {
			return err
		}
	}
	return e.leave()
}

func (e *editing) note(deed string) {
	entry := fmt.Sprintf("%s %s, with the pods %v", e.Now.Format(time.TimeOnly), deed, e.Pods())
	if _, status := candidate(e.Cluster); status.Phase != "" {
		entry += fmt.Sprintf(": %s %s, %s to %s at step %d, %v",
			status.Phase, status.Reason, e.Tag(status.Stable), e.Tag(status.Candidate), status.Step, e.TagWeights())
	}
	e.log = append(e.log, entry)
}

func (e *editing) rest(deed string) error {
	if err := e.Err(); err != nil {
		return err
	}
	e.note(deed)
	err := errors.Join(e.Wait(time.Hour), e.Err())
	e.note("an hour later")
	if err != nil || !e.needsForcedAbort() {
		return err
	}
	e.Force(release.Abort, strings.TrimPrefix(e.Release().Candidate, App+"-"))
	return errors.Join(e.Wait(time.Hour), e.Err())
}

// needsForcedAbort reports whether contested replicas leave too few stable pods for an abort, and the team is told so.
func (e *editing) needsForcedAbort() bool {
	set := Get[*v1.StackSet](e.Cluster, App)
	if set == nil {
		return false
	}
	stalled := meta.FindStatusCondition(set.Status.Conditions, v1.ConditionStalled)
	warning := meta.FindStatusCondition(set.Status.Conditions, v1.ConditionWarning)
	return stalled != nil && strings.Contains(stalled.Message, "keeps being reset") &&
		warning != nil && strings.Contains(warning.Message, "abort --force")
}

func (e *editing) meddle() (deed string) {
	tag := pick(e.random, "v1", "v2", "v3", "v4")
	switch dice := e.random.IntN(10); {
	case dice < 3:
		size := 1 + e.random.Int32N(6)
		// A write of the very number that the daemon has put there is one that nobody can see.
		if model.LoanOf(e.Workload()).Fields["spec.replicas"].Set == model.CountText(size) {
			return "nothing"
		}
		e.Scale(size)
		return fmt.Sprint("scale to ", size)
	case dice < 6:
		e.Ship(tag)
		return "ship " + tag
	}
	verb := pick(e.random,
		release.Approve, release.Approve, release.Promote, release.Resume, release.Abort, release.Retry, release.Rollback)
	if verb != release.Rollback {
		tag = e.Tag(e.Release().Candidate)
	}
	if Get[*v1.Stack](e.Cluster, App+"-"+e.Revision(tag)) == nil {
		return "nothing"
	}
	e.Command(verb, e.Revision(tag))
	return fmt.Sprint(verb, " ", tag)
}

// judgeRest wants the team's own number of stable pods, and others only for a step that waits for a person.
func (e *editing) judgeRest() error {
	tag, status := candidate(e.Cluster)
	pods, want := e.Pods(), Tally{e.Tag(status.Stable): e.audit.replicas}
	if status.Phase == v1.PhasePaused {
		want[tag] = stepSize(&status, status.BaseReplicas)
	} else if status.Plan != nil {
		return fmt.Errorf("the release is left in %s", status.Phase)
	}
	if !maps.Equal(pods, want) {
		return fmt.Errorf("the pods are %v, want %v", pods, want)
	}
	return nil
}

// leave takes the label off or deletes the StackSet, and reverts the template, after which nothing may be left.
func (e *editing) leave() error {
	deed := "take the label off"
	if e.random.IntN(2) == 0 || e.deletionTakesServingPods() {
		e.ReleaseBy("")
	} else {
		deed = "delete the StackSet"
		e.Delete(model.KindStackSet, App)
		e.Down(e.random.IntN(10))
	}
	if err := e.rest(deed); err != nil {
		return err
	}
	pods := e.Pods()
	stable := slices.Min(slices.Collect(maps.Keys(pods)))
	if !maps.Equal(pods, Tally{stable: e.audit.replicas}) || !e.audit.approved[stable] {
		return fmt.Errorf("after leaving the pods are %v, want %d of a promoted template", pods, e.audit.replicas)
	}
	e.Ship(stable)
	if err := e.rest("revert"); err != nil {
		return err
	}
	return e.Unreturned()
}

// deletionTakesServingPods reports whether the team's Service is pinned to a ReplicaSet that has yet to be handed over.
// That belongs to a Stack, and so goes with the StackSet.
func (e *editing) deletionTakesServingPods() bool {
	pin := Get[*corev1.Service](e.Cluster, Shop).Spec.Selector[model.LabelRevision]
	set := Get[*appsv1.ReplicaSet](e.Cluster, Shop+"-"+pin)
	return set != nil && !metav1.IsControlledBy(set, e.Workload())
}
