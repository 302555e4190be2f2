package steer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Restart is the request to replace the pods of some Stacks.
type Restart struct {
	// At is the time that tells this restart from others.
	At     string   `json:"restartedAt"`
	Stacks []string `json:"stacks"`
	// Risks holds what was forced, and what only may go wrong.
	Risks []string `json:"-"`
}

// NewRestart chooses the named Stacks, or else all that have pods. One objection refuses them all.
func NewRestart(a *view.App, names []string, force bool, now time.Time) (Restart, error) {
	if a.Set.Spec.WorkloadRef != nil {
		return Restart{}, errReferenced(a, now)
	}
	stacks, err := toRestart(a, names)
	if err != nil {
		return Restart{}, err
	}
	restart := Restart{At: now.UTC().Format("2006-01-02T15:04:05.000Z07:00")}
	if emptiesService(a, stacks) {
		const risk = "during a split a new pod serves only once the controller has labelled it, " +
			"so a restart of all Stacks with weight may leave the Service without pods"
		if !force {
			return Restart{}, failure.Refuse("%s: restart one Stack at a time, or pass --force", risk)
		}
		restart.Risks = append(restart.Risks, risk)
	}
	for _, s := range stacks {
		replacement := a.Workload(s).Replacement(&s.Spec.Application, s.Status.DesiredReplicas)
		if replacement.Impossible {
			return Restart{}, failure.Refuse("spec.%s of Stack %s lets no pod be replaced: change it", replacement.Field, s.Name)
		}
		if risk := riskOf(a, s, replacement); risk != "" {
			if !force {
				return Restart{}, failure.Refuse("%s: change spec.%s of the Stack, or pass --force", risk, replacement.Field)
			}
			restart.Risks = append(restart.Risks, risk)
		}
		if !replacement.Drained && takesRequests(a, s) && !hasPreStop(&s.Spec.PodTemplate.Spec) {
			restart.Risks = append(restart.Risks, "the pods of Stack "+s.Name+" have no preStop hook, "+
				"so requests are lost unless they go on serving for some seconds after SIGTERM")
		}
		restart.Stacks = append(restart.Stacks, s.Name)
	}
	return restart, nil
}

// errReferenced gives the edit that kubectl rollout restart would make, if that did not refuse a held workload.
func errReferenced(a *view.App, now time.Time) error {
	const patch = `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"%s"}}}}}`
	ref := a.Set.Spec.WorkloadRef
	return failure.Refuse("the pods of StackSet %s are those of %s, whose template only you may write. "+
		"This edit releases new ones: kubectl patch %s %s --namespace %s --type merge -p '"+patch+"'", a.Set.Name,
		a.Reference(), strings.ToLower(string(ref.Kind)), ref.Name, a.Set.Namespace, now.UTC().Format(time.RFC3339))
}

func toRestart(a *view.App, names []string) ([]view.Stack, error) {
	if a.Set.DeletionTimestamp != nil {
		return nil, failure.Refuse("StackSet %s is being deleted, so its pods are not replaced", a.Set.Name)
	}
	hasPods := func(s view.Stack) bool { return s.Live() && s.Status.DesiredReplicas > 0 }
	var named []string
	for _, name := range names {
		i, err := Find(a, a.FullName(name))
		if err != nil {
			return nil, err
		}
		if !hasPods(a.Stacks[i]) {
			return nil, failure.Refuse("StackSet %s runs no pods of Stack %s: leave it out", a.Set.Name, a.Stacks[i].Name)
		}
		named = append(named, a.Stacks[i].Name)
	}
	stacks := slices.DeleteFunc(slices.Clone(a.Stacks), func(s view.Stack) bool {
		return !hasPods(s) || named != nil && !slices.Contains(named, s.Name)
	})
	if len(stacks) == 0 {
		return nil, failure.Refuse("no Stack of StackSet %s has pods to restart: see its status", a.Set.Name)
	}
	return stacks, nil
}

// emptiesService reports whether some Stacks have all the pods that a split has put behind the shared Service.
// A workload ends an old pod as soon as a new one is ready, and does not wait for its label.
func emptiesService(a *view.App, stacks []view.Stack) bool {
	weighted := func(stacks []view.Stack) (count int) {
		for _, s := range stacks {
			if s.Status.ActualTrafficWeight > 0 {
				count++
			}
		}
		return count
	}
	service, all := a.Set.Spec.Service, weighted(a.Stacks)
	return service != nil && service.Split == v1.SplitReplicas && all > 1 && weighted(stacks) == all
}

// riskOf says what speaks against restarting a Stack. It is empty if nothing does.
func riskOf(a *view.App, s view.Stack, replacement workload.Replacement) string {
	size, units := s.Status.DesiredReplicas, a.Workload(s).Traits().Units
	left := size - replacement.Down
	switch {
	case replacement.Held > 0:
		return fmt.Sprintf("a restart would leave %d of the %d %s of Stack %s as they are",
			replacement.Held, size, units, s.Name)
	case s.Status.NoTrafficSince != nil:
	case left <= 0:
		return fmt.Sprintf("a restart would stop all %s of Stack %s at once", units, s.Name)
	case release.WouldLoseHealth(a.Set, s.Name, left, size):
		return fmt.Sprintf("a restart would stop %d of the %d %s of Stack %s at once, which its release counts as unhealthy",
			replacement.Down, size, units, s.Name)
	}
	return ""
}

func hasPreStop(pod *corev1.PodSpec) bool {
	for i := range pod.Containers {
		if hooks := pod.Containers[i].Lifecycle; hooks != nil && hooks.PreStop != nil {
			return true
		}
	}
	return false
}

// takesRequests is false for workers, whose weight is a share of the pods.
func takesRequests(a *view.App, s view.Stack) bool {
	return s.Status.ActualTrafficWeight > 0 && (model.Routed(&a.Set.Spec.Routing) || a.Set.Spec.Service != nil)
}
