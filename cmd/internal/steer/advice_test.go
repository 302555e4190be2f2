package steer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// An act is something that happens to a simulated cluster, which then settles.
type act = func(*sim.Simulation)

func edit(options ...sim.Option) act { return func(s *sim.Simulation) { s.Change(options...) } }

func given(verb release.Verb, version string) act {
	return func(s *sim.Simulation) { s.Command(verb, version) }
}

func readyPods(version string, pods int32) act {
	return func(s *sim.Simulation) { s.ReadyAtMost["app-"+version] = pods }
}

func deleted(version string) act {
	return func(s *sim.Simulation) { s.Delete(model.KindStack, "app-"+version) }
}

func undecidedAnalysis(s *sim.Simulation) {
	s.Values["errors"] = []float64{3}
	s.Put(&v1.StackAnalysisTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: "errors"},
		Spec: v1.AnalysisSpec{Metrics: []v1.AnalysisMetric{{
			Name: "rate", SuccessCondition: "result < 1.0", FailureCondition: "result > 5.0",
			Prometheus: &v1.PrometheusQuery{Endpoint: sim.Endpoint, Query: "errors"},
		}}},
	})
	s.Change(func(set *v1.StackSet) {
		set.Spec.Release.Steps[0] = v1.Step{Weight: sim.Percent(60), Analysis: []v1.AnalysisRef{{Template: "errors"}}}
	})
}

func aMinute(s *sim.Simulation) { s.Now = s.Now.Add(time.Minute) }

// places holds how to get into each phase from a stable v1. Where there is a later version, it is v2.
func places() map[string][]act {
	canary := []act{edit(sim.Version("v2"))}
	watched := append(slices.Clip(canary), given(release.Promote, "v2"))
	promoted := append(slices.Clip(watched), given(release.Promote, "v2"))
	then := func(first []act, more ...act) []act { return slices.Concat(first, more) }
	lenient := edit(func(set *v1.StackSet) { set.Spec.MinReadyPercent = 75 })
	return map[string][]act{
		"Stable, as the first":       nil,
		"Progressing":                then([]act{readyPods("v2", 0)}, canary...),
		"Paused, for approval":       canary,
		"Paused, by command":         then(canary, given(release.Pause, "v2")),
		"Paused, by an analysis":     then([]act{undecidedAnalysis}, canary[0], aMinute),
		"Promoting":                  then(canary, readyPods("v2", 3), given(release.Promote, "v2")),
		"Watching":                   watched,
		"Settling":                   then(watched, lenient, readyPods("v2", 3), given(release.Promote, "v2")),
		"Stable, after a promotion":  promoted,
		"Paused, in a third version": then(promoted, edit(sim.Version("v3"))),
		"Aborting":                   then(canary, readyPods("v1", 1), given(release.Abort, "v2")),
		"Aborting, in a watch":       then(watched, readyPods("v1", 0), given(release.Abort, "v2")),
		"Aborted":                    then(canary, given(release.Abort, "v2")),
		"RollingBack":                then(promoted, readyPods("v1", 1), given(release.Rollback, "v1")),
		"RolledBack":                 then(promoted, given(release.Rollback, "v1")),
	}
}

func mishaps() map[string]act {
	return map[string]act{
		"nothing":       func(*sim.Simulation) {},
		"v1 dies":       readyPods("v1", 0),
		"v2 dies":       readyPods("v2", 0),
		"v1 is deleted": deleted("v1"),
		"v2 is deleted": deleted("v2"),
		"a split":       edit(sim.Traffic(sim.Split{"v1": 50, "v2": 50})),
		"all to v1":     edit(sim.Traffic(sim.Split{"v1": 100})),
		"a new plan":    edit(func(set *v1.StackSet) { set.Spec.Release.Steps[0].Weight = sim.Percent(70) }),
		"a broken plan": edit(sim.MaxSurge("0")),
		"an hour":       func(s *sim.Simulation) { s.Now = s.Now.Add(time.Hour) },
	}
}

func requests() map[string]Request {
	all := map[string]Request{}
	for _, verb := range []release.Verb{
		release.Approve, release.Promote, release.Pause, release.Resume, release.Abort, release.Retry, release.Rollback,
	} {
		all[string(verb)] = Request{Verb: verb}
	}
	for _, verb := range []release.Verb{release.Abort, release.Rollback} {
		all[string(verb)+" --force"] = Request{Verb: verb, Force: true}
	}
	for _, version := range []string{"v1", "v2"} {
		all["rollback --to "+version] = Request{Verb: release.Rollback, To: version}
	}
	return all
}

var (
	// asWritten turns the ways in which messages name a command into its verb, and drops those that only describe.
	asWritten = strings.NewReplacer("roll back", "rollback", "only be aborted", "abort", "for approval", "approve",
		"the rollback", "", "asks for approval", "")
	commandWord = regexp.MustCompile(`\b(approve|promote|pause|resume|abort|retry|rollback)\b( --force)?`)
)

// In every phase, after each mishap, alone and on top of an override or a broken plan,
// all commands are tried. Each one that a refusal, a condition or status names must have been accepted, and offered.
func TestAllAdviceCanBeFollowed(t *testing.T) {
	advised := map[string]bool{}
	for place, acts := range places() {
		start := sim.New(sim.Config{Options: sim.DefaultOptions()})
		start.Put(sim.NewApp(sim.Replicas(4), sim.Releasing(v1.Step{Weight: sim.Percent(60), Approve: true}),
			func(set *v1.StackSet) { set.Spec.Release.Watch = &v1.Watch{Duration: *sim.For(time.Minute)} }))
		start = after(t, after(t, start, func(*sim.Simulation) {}), acts...)
		if phase, _, _ := strings.Cut(place, ","); string(start.Release().Phase) != phase {
			t.Fatalf("%s: the release is %s", place, start.Release().Phase)
		}
		for _, first := range []string{"nothing", "a split", "a broken plan"} {
			once := after(t, start, mishaps()[first])
			for second, mishap := range mishaps() {
				s := after(t, once, mishap)
				texts, accepted := tryAll(s)
				where := place + ", " + first + ", " + second
				for _, command := range checkAdvice(t, where, appOf(s), texts, accepted) {
					advised[command] = true
				}
				checkOffers(t, where, appOf(s), accepted)
			}
		}
	}
	for _, command := range []string{
		"approve", "resume", "abort", "retry", "rollback", "abort --force", "rollback --force",
	} {
		if !advised[command] {
			t.Errorf("no message has named %s", command)
		}
	}
}

// checkAdvice returns the commands that the texts name.
func checkAdvice(t *testing.T, where string, a *view.App, texts []string, accepted map[string]bool) (all []string) {
	t.Helper()
	for _, text := range texts {
		for _, command := range commandWord.FindAllString(asWritten.Replace(strings.ToLower(text)), -1) {
			all = append(all, command)
			offered := a.Offers(release.Verb(strings.TrimSuffix(command, " --force")))
			if !accepted[command] || !offered {
				t.Errorf("%s: %s is accepted: %v, and offered: %v, though advised by: %s",
					where, command, accepted[command], offered, text)
			}
		}
	}
	return all
}

// checkOffers leaves out the commands that start an attempt, as only the release can tell whether one may.
func checkOffers(t *testing.T, where string, a *view.App, accepted map[string]bool) {
	t.Helper()
	for _, verb := range []release.Verb{release.Approve, release.Promote, release.Pause, release.Resume, release.Abort} {
		if a.Offers(verb) && !accepted[string(verb)] {
			t.Errorf("%s: %s is offered, and refused", where, verb)
		}
	}
}

func after(t *testing.T, before *sim.Simulation, acts ...act) *sim.Simulation {
	t.Helper()
	s := before.Fork(before.Config)
	for _, happen := range acts {
		happen(s)
		if err := s.Settle(); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func appOf(s *sim.Simulation) *view.App {
	var stacks []*v1.Stack
	for _, obj := range s.All() {
		if stack, is := obj.(*v1.Stack); is {
			stacks = append(stacks, stack)
		}
	}
	return view.New(sim.Get[*v1.StackSet](s.Cluster, sim.App), stacks)
}

// tryAll returns all that a user is told in a state, and the commands that the state accepts.
func tryAll(s *sim.Simulation) (texts []string, accepted map[string]bool) {
	a := appOf(s)
	texts, accepted = []string{a.Summary().Release.WaitingFor}, map[string]bool{}
	for _, condition := range a.Set.Status.Conditions {
		texts = append(texts, condition.Message)
	}
	for name, request := range requests() {
		if err := try(s.Fork(s.Config), a, request); err != nil {
			texts = append(texts, err.Error())
		} else {
			accepted[name] = true
		}
	}
	return texts, accepted
}

func try(s *sim.Simulation, a *view.App, request Request) error {
	request.ID = "advised"
	command, err := NewCommand(a, request)
	if err != nil {
		return err
	}
	sim.Edit(s.Cluster, command.On.Name, func(stack *v1.Stack) {
		metav1.SetMetaDataAnnotation(&stack.ObjectMeta, v1.AnnotationCommand, command.String())
	})
	s.Step()
	switch record := history.Of(new(s.Release()), command.On); {
	case record == nil || record.Command != command.String():
		return fmt.Errorf("%s is not answered", request.Verb)
	case record.CommandRefusal != "":
		return errors.New(record.CommandRefusal)
	}
	return nil
}
