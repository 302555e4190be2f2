package behaviour_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/budget"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const keySafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

// wantGroupBudget checks the bound in pods, and the evictions that it allows now.
func (f *fixture) wantGroupBudget(least, allowed int32) {
	f.t.Helper()
	live := get[*policyv1.PodDisruptionBudget](f, "app-v1")
	wantEqual(f.t, "minAvailable and allowed evictions",
		[]int32{live.Spec.MinAvailable.IntVal, live.Status.DisruptionsAllowed}, []int32{least, allowed})
}

func TestABudgetCountsWholeGroups(t *testing.T) {
	f := deployGroups(t, budgeted(`maxUnavailable: 1`))
	f.wantGroupBudget(3, 1)
	f.wantPodsUntouched(func() { f.Change(budgeted(`minAvailable: 100%`)) })
	f.wantGroupBudget(4, 0)
	f.roll(budgeted(`maxUnavailable: 1`), sim.Replicas(3), group("size: 3"))
	f.wantGroupBudget(8, 1)

	// The pods of a group that is scaled away are ready while it drains, and must not stand in for others.
	f.change(sim.Replicas(2))
	wantEqual(t, "pods", len(f.names(groups.KindPod)), 9)
	f.wantGroupBudget(5, 1)
}

func TestAGroupThatIsDownHoldsUpOnlyTheOthers(t *testing.T) {
	for mayGo, second := range map[string]bool{"1": false, "2": true} {
		t.Run(mayGo, func(t *testing.T) {
			f := deployGroups(t, budgeted(`maxUnavailable: `+mayGo), sim.Replicas(3),
				group(`size: 4, restartPolicy: None`))
			f.Troubles["app-v1-0-1"] = sim.Unready
			f.settle()
			for _, pod := range []string{"0-1", "0-2", "0-3", "0"} {
				wantEqual(t, "eviction of "+pod, f.Evict("app-v1-"+pod), true)
			}
			wantEqual(t, "eviction from a second group", f.Evict("app-v1-1-2"), second)
			wantEqual(t, "eviction from a third group", f.Evict("app-v1-2"), false)
			clear(f.Troubles)
			f.wait(time.Minute)
			wantEqual(t, "eviction once all are whole", f.Evict("app-v1-2"), true)
			f.wait(time.Minute)
		})
	}
}

func TestKubernetesIsMadeToCountAgain(t *testing.T) {
	f := deployGroups(t, budgeted(`maxUnavailable: 2`), sim.Replicas(4), group(`size: 3`))
	f.Troubles["app-v1-0-1"] = sim.Unready
	f.settle()
	f.wantGroupBudget(8, 1)
	wantEqual(t, "annotation", get[*policyv1.PodDisruptionBudget](f, "app-v1").Annotations[v1.AnnotationRecount], "")
}

func TestADrainRewritesNoBudgetOfOneGroup(t *testing.T) {
	f := deployGroups(t, budgeted(`maxUnavailable: 1`), sim.Replicas(3), group(`size: 3`))
	f.Always = sim.KeepingGroups("app-v1", 2)
	writes := f.sentDuring(func() { f.Drain(); f.wait(time.Minute) })
	wantEqual(t, "restarts", []int32{f.record(0).Restarts, f.record(1).Restarts, f.record(2).Restarts}, []int32{1, 1, 1})
	wantEqual(t, "a write to the budget", slices.Contains(writes, "update PodDisruptionBudget app-v1"), false)
	wantEqual(t, "warnings", f.warnings(), nil)
}

func TestPodsAreLabelledDownOnlyForABudget(t *testing.T) {
	f := deployGroups(t)
	f.Troubles["app-v1-1-1"] = sim.Unready
	labelled := func() []string {
		return slices.DeleteFunc(f.names(groups.KindPod), func(name string) bool {
			return get[*corev1.Pod](f, name).Labels[v1.LabelDown] == ""
		})
	}
	f.settle()
	wantEqual(t, "without a budget", labelled(), []string{})
	f.change(budgeted(`maxUnavailable: 1`))
	wantEqual(t, "with one", labelled(), []string{"app-v1-1", "app-v1-1-1"})
	f.change(unbudgeted)
	wantEqual(t, "once it is removed", labelled(), []string{})
}

func TestOnlyAnEvictionSkipsTheBackoff(t *testing.T) {
	for name, c := range map[string]struct {
		starting bool
		deed     func(*sim.Cluster, string)
		want     time.Duration
	}{
		"preemption":                  {false, (*sim.Cluster).Preempt, 0},
		"preemption during the start": {true, (*sim.Cluster).Preempt, 0},
		"a pod that is gone at once":  {false, (*sim.Cluster).KillPod, 0},
		"deletion during the start":   {true, (*sim.Cluster).KillPod, 10 * time.Second},
		"refusal by the node":         {true, (*sim.Cluster).EvictPod, 10 * time.Second},
		"crash":                       {false, (*sim.Cluster).RestartContainer, 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployGroups(t)
			if c.starting {
				f.Troubles["app-v1-2-1"] = sim.Unready
			}
			f.roll(sim.Replicas(3))
			c.deed(f.Cluster, "app-v1-2-1")
			f.Troubles["app-v1-2-1"] = sim.Stuck // It takes its grace period.
			f.Step()
			last := f.record(2).LastRestart
			wantEqual(t, "back-off", last.NextAttempt.Sub(last.At.Time), c.want)
			wantEqual(t, "serving", f.pod("2").Labels[v1.LabelServing], "")
			warned := slices.ContainsFunc(f.warnings(), func(text string) bool { return strings.HasPrefix(text, "Recreate") })
			wantEqual(t, "a warning", warned, c.want > 0)
			clear(f.Troubles)
			f.wait(time.Minute)
		})
	}
}

func TestAnEvictionDoesNotEndACrashLoop(t *testing.T) {
	f := deployGroups(t)
	for _, deed := range []func(string){f.RestartContainer, f.Preempt, f.RestartContainer} {
		deed("app-v1-0-1")
		f.wait(time.Minute)
	}
	last := f.record(0).LastRestart
	wantEqual(t, "back-off", last.NextAttempt.Sub(last.At.Time), 20*time.Second)
}

func TestRunningPodsAreMadeEvictableWithoutARestart(t *testing.T) {
	for name, c := range map[string]struct{ pod, want string }{
		"plain":            {``, "true"},
		"shared memory":    {`spec: {volumes: [{name: shm, emptyDir: {medium: Memory}}]}`, "true"},
		"data on the node": {`spec: {volumes: [{name: cache, emptyDir: {}}]}`, ""},
		"own choice":       {`metadata: {annotations: {` + keySafeToEvict + `: "false"}}`, "false"},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployGroups(t, template(`podTemplate: {`+c.pod+`}`))
			made := f.pod("0-1").ObjectMeta
			wantEqual(t, "controller", metav1.GetControllerOf(&made).Name, "app-v1")
			wantEqual(t, "annotation", made.Annotations[keySafeToEvict], c.want)

			sim.Edit(f.Cluster, made.Name, func(pod *corev1.Pod) {
				if pod.OwnerReferences[0].Controller = nil; c.want == "true" {
					delete(pod.Annotations, keySafeToEvict)
				}
			})
			wantEqual(t, "writes", f.podWrites(f.settle), []string{"update 0-1"})
			mended := f.pod("0-1").ObjectMeta
			mended.ResourceVersion = made.ResourceVersion
			wantEqual(t, "metadata", mended, made)
		})
	}
}

func TestAUsersOwnBudgetIsWarnedOf(t *testing.T) {
	const (
		ofAll     = `selector: {matchLabels: {stackset: app}}`
		ofLeaders = `selector: {matchLabels: {stackset-controller.zalando.org/member-index: "0"}}`
		tooMany   = "allows far too many evictions"
		blocks    = "so no drain can evict it: delete mine"
	)
	pairs, ours := sim.InGroups(2), budgeted(`maxUnavailable: 1`)
	for name, c := range map[string]struct {
		options []sim.Option
		specs   []string
		want    string
	}{
		"maxUnavailable":      {[]sim.Option{pairs}, []string{ofAll + `, maxUnavailable: 1`}, tooMany},
		"a percentage":        {[]sim.Option{pairs}, []string{`selector: {}, minAvailable: 50%`}, tooMany},
		"a count":             {[]sim.Option{pairs}, []string{ofAll + `, minAvailable: 3`}, ""},
		"of leaders":          {[]sim.Option{pairs}, []string{ofLeaders + `, maxUnavailable: 1`}, ""},
		"of other pods":       {[]sim.Option{pairs, ours}, []string{`selector: {matchLabels: {a: b}}`, ``}, ""},
		"beside ours":         {[]sim.Option{pairs, ours}, []string{ofLeaders + `, minAvailable: 1`}, blocks},
		"beside another":      {[]sim.Option{pairs}, []string{ofLeaders, ofAll}, blocks},
		"of a Deployment":     {nil, []string{ofAll + `, maxUnavailable: 1`}, ""},
		"beside that of pods": {[]sim.Option{ours}, []string{ofAll + `, maxUnavailable: 1`}, blocks},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, c.options...)
			f.wait(time.Minute)
			for i, text := range c.specs {
				f.Put(&policyv1.PodDisruptionBudget{
					ObjectMeta: metav1.ObjectMeta{Name: "mine" + strings.Repeat("-too", i)},
					Spec:       fromYAML[policyv1.PodDisruptionBudgetSpec](t, "{"+text+"}"),
				})
			}
			f.settle()
			if c.want != "" {
				f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonBudgetClash, "app-v1", c.want)
				f.Delete(budget.Kind, "mine")
				f.settle()
			}
			f.wantHealthy(f.set())
		})
	}
}
