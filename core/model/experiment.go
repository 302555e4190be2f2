package model

import (
	"strconv"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Experiment is a StackExperiment with the objects that it owns. Its arms are also among the container's Stacks.
type Experiment struct {
	*v1.StackExperiment
	Owned Objects
	// Unreadable says why the spec could not be decoded, if so.
	Unreadable string
}

// Active reports whether the experiment has neither ended nor been deleted, and so still needs its arms.
func (e *Experiment) Active() bool { return !e.Status.Phase.Final() && e.DeletionTimestamp == nil }

// Standalone reports whether the container is that of a free-standing experiment.
func (c *Container) Standalone() bool { return KindOf(c.Owner) == KindExperiment }

// Experiment returns the container's experiment of a name, or nil.
func (c *Container) Experiment(name string) *Experiment {
	for i := range c.Experiments {
		if c.Experiments[i].Name == name {
			return &c.Experiments[i]
		}
	}
	return nil
}

// ExperimentOf returns the experiment whose arm a Stack is, or nil.
func (c *Container) ExperimentOf(s *Stack) *Experiment {
	for i := range c.Experiments {
		if s.IsArm() && c.Experiments[i].UID == s.ArmOf {
			return &c.Experiments[i]
		}
	}
	return nil
}

// TemplateKind returns the kind of template that a reference is to.
func TemplateKind(ref *v1.AnalysisRef) Kind {
	if ref.ClusterScope {
		return KindClusterTemplate
	}
	return KindTemplate
}

// maxArmName leaves 16 of a label's 63 characters for the suffixes of the arm's own objects.
// Running experiments have their arms' names in their statuses, so it must not change.
const maxArmName = 47

// ArmName is the name of an arm's Stack, after some earlier names for it have turned out to be taken.
func ArmName(experiment, arm string, collisions int32) string {
	name := experiment + "-" + arm
	if collisions > 0 {
		name += "-" + strconv.Itoa(int(collisions))
	}
	return Fit(name, maxArmName)
}
