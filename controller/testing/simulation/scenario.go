package simulation

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Scenario is a story that must end the same way whichever write goes wrong.
type Scenario []Act

// Act is something that a user does.
type Act struct {
	Do func(*Simulation)
	// Then is how much time passes once the daemon has dealt with it.
	Then time.Duration
	// Interruptible means that the next act does not wait for this one if a fault strikes.
	// This tests a traffic switch that is only partly written when the user asks for other weights.
	Interruptible bool
	// Check, if set, judges the state at the end of an act that was not interrupted.
	Check func(*Simulation) error
}

// Play runs a scenario to its end, and then has a fresh process find nothing left to write.
func (s *Simulation) Play(scenario Scenario) error {
	for i, act := range scenario {
		err := s.play(act)
		violation := s.Err()
		if violation != nil {
			err = violation
		}
		if err != nil {
			return fmt.Errorf("act %d: %w", i, err)
		}
	}
	sent := len(s.Sent)
	s.Restart()
	s.Step()
	if len(s.Sent) > sent {
		return fmt.Errorf("a fresh process does not rest, but goes on to %s %s", s.Sent[sent].Verb, s.Sent[sent].Key())
	}
	return nil
}

func (s *Simulation) play(act Act) error {
	struck := s.faults.struck
	act.Do(s)
	for round := 0; act.Interruptible && round < maxRounds && s.Step(); round++ {
		if s.faults.struck > struck {
			return nil
		}
	}
	if err := s.Settle(); err != nil {
		return err
	}
	s.LandLateWrites()
	if err := s.Wait(act.Then); err != nil || act.Check == nil {
		return err
	}
	return act.Check(s)
}

// Writes is the number of writes that the daemon has sent.
func (s *Simulation) Writes() int { return s.faults.writes }

var (
	incidental = regexp.MustCompile(`"(uid|resourceVersion|generation|observedGeneration|since)":("[^"]*"|\d+),?` +
		`|"stackset-controller.zalando.org/(fence|segment-changed-at)":"[^"]*",?` +
		`|uid-\d+|(\d+ )?\d{4}-\d\d-\d\dT[\d:.]+Z|\d+ of \d+ measurements|pod [a-z0-9-]+ was (evicted|deleted)`)
	segmentText = regexp.MustCompile(`TrafficSegment\([^)]*\)`)
)

// withoutGeneration replaces the Stack generation on an object of a Stack with groups by a fixed text, if it is
// the current one. The number may differ between runs, because a fault may merge two edits of the Stack into one.
func (c *Cluster) withoutGeneration(obj model.Object) model.Object {
	if revision, is := obj.(*appsv1.ControllerRevision); is {
		revision = revision.DeepCopy()
		revision.Revision, obj = 0, revision // It is the generation in which its template came.
	}
	for _, owner := range obj.GetOwnerReferences() {
		stack := Get[*v1.Stack](c, owner.Name)
		if stack != nil && stack.Status.Group != nil &&
			obj.GetAnnotations()[v1.AnnotationStackGeneration] == strconv.FormatInt(stack.Status.Group.Spec.Since, 10) {
			obj = clone(obj)
			obj.GetAnnotations()[v1.AnnotationStackGeneration] = "current"
		}
	}
	return obj
}

// withoutSnapshots drops what tells of some past moment, which a fault may shift. A ReplicaSet has copies of
// its Deployment's annotations, and the counts in the statuses stay as they were when the workload was given back.
func (c *Cluster) withoutSnapshots(obj model.Object) model.Object {
	if c.audit == nil {
		return obj
	}
	left := model.Borrower(c.Workload()) == ""
	switch obj := clone(obj).(type) {
	case *appsv1.ReplicaSet:
		obj.Annotations = nil
		return obj
	case *v1.Stack:
		if left && model.Annotated(obj, v1.AnnotationWorkload) {
			obj.Status = v1.StackStatus{ActualTrafficWeight: obj.Status.ActualTrafficWeight}
			return obj
		}
	case *v1.StackSet:
		if left && obj.Spec.WorkloadRef != nil {
			obj.Status = v1.StackSetStatus{Observation: obj.Status.Observation, Release: obj.Status.Release}
			return obj
		}
	}
	return obj
}

// State returns every object as text, less what may differ between two runs that end
// the same way: identities, counters, times, which loss of a pod was seen first, and where in [0, 1) each segment lies.
func (c *Cluster) State() map[string]string {
	state := map[string]string{}
	hashes := strings.NewReplacer(c.jobHashes()...)
	for tag, pods := range c.Pods() {
		state["pods of "+tag] = model.CountText(pods)
	}
	for key, obj := range c.objects {
		pod, isPod := obj.(*corev1.Pod)
		if isPod && ofTeam(pod) {
			continue
		}
		encoded := change.Encode(withoutTimedCounts(c.withoutGeneration(c.withoutSnapshots(obj))))
		text := incidental.ReplaceAllString(hashes.Replace(string(encoded)), "")
		text = strings.Replace(text, `"annotations":{},`, "", 1) // The fence may have been the only one.
		if isPod && ofWorkload(pod) {
			// The pods of one workload are alike, so it counts only how many have some label, and not which.
			state[strings.Replace(text, pod.Name, "", 1)] += "+"
			continue
		}
		state[hashes.Replace(key.String())] = segmentText.ReplaceAllStringFunc(text, func(predicate string) string {
			segment, _ := skipper.ParseSegment(predicate)
			return segment.Width().String() + "%"
		})
	}
	return state
}
