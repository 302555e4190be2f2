package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Container is all that a plan for one owner depends on, apart from the time.
type Container struct {
	Surroundings

	// Owner is the StackSet, or a free-standing experiment. For the latter, StackSet is a stand-in that is never written.
	Owner    Object
	StackSet *v1.StackSet
	// Unreadable says why the StackSet's spec could not be decoded, if so.
	Unreadable string
	// Referent is nil without spec.workloadRef. With it, StackSet is a copy of Owner that has the workload's
	// pod template and replicas as its own, so that most of the planner need not know the difference.
	Referent *Referent
	// Stacks is sorted by name, and includes the arms of the experiments. Throughout
	// the planner a Stack is known by its position here, and lists of Stacks have this order.
	Stacks      []Stack
	Experiments []Experiment
	// CurrentStack is the name of the Stack that the template describes, whether or not it exists.
	CurrentStack string
	// Owned holds what the StackSet owns, its Stacks included.
	Owned Objects
	// Others holds the objects that have a name which something in the container wants or refers to,
	// but that have another owner or none.
	Others Objects
	// Strays holds the objects that have the StackSet's marks and no owner. Some may be among the Others too.
	Strays Objects
	// Neighbours holds the routes of other applications, of any namespace, on the StackSet's hosts. It is
	// filled only while a match or mirror may be due. They are no part of the container, and Each leaves them out.
	Neighbours Objects
	// Clashes holds the hosts on which another StackSet, of any namespace, competes for requests.
	Clashes []Clash
	// Interests holds what else in the cluster would change the container by coming, changing or going.
	Interests []Interest
}

// Surroundings is the part of a container that comes from the process, and not from the cluster's objects.
type Surroundings struct {
	Options *Options
	Outages Outages
	Memo    Memo
	// Watched means that a deadline gets its pass at once, and does not wait for a tick.
	Watched bool
	// Readings holds the answers to the measurement requests of earlier plans.
	Readings []Reading
	// Pods holds the answers to their queries about pods.
	Pods PodReports
	// Receivers holds those that notifications may go to, and Receipts the answers to the deliveries of earlier passes.
	Receivers Receivers
	Receipts  []Receipt
	// Listed holds the pods that a router needs.
	Listed Listed
	// Unsettled holds the objects that an unanswered write may still change.
	Unsettled []Key
}

// NoStack is the position of a Stack that is not there.
const NoStack = -1

// Stack is a Stack with the objects that it owns.
type Stack struct {
	*v1.Stack
	Owned Objects
	// Unreadable says why the spec could not be decoded, if so.
	Unreadable string
	// ArmOf is the experiment that owns the Stack, if any.
	ArmOf types.UID
	// OfReferent is set for each Stack of a StackSet with spec.workloadRef, but for the arms.
	OfReferent bool
	// ServiceName is the name of the Service that takes the Stack's traffic.
	ServiceName string
	// SpecGeneration is the generation that the Stack's objects are to be made from.
	// It lags behind the Stack's own where the edits since have only scaled it.
	SpecGeneration int64
	// Overlay is nil if the Stack's routes are made from its spec.
	Overlay *Overlay
}

// Memo is what the process has learnt about a container. Losing it costs at most
// one write for each object that the server then changes back.
type Memo struct {
	// ServerRewrites holds, for each object, the fields that came back from a write other than they were sent.
	ServerRewrites map[types.UID][]Fingerprint
	// Warned holds the warnings that were sent as events and still stand.
	Warned []Fingerprint
	// StackMadeAt is when the latest Stack was made.
	StackMadeAt time.Time
}

// Fingerprint is a hash that lives no longer than the process.
type Fingerprint uint64

// Off explains why a kind cannot be used, with the remedy. It is empty if the kind can.
func (c *Container) Off(kind Kind) string {
	if !c.Options.Enabled(kind) {
		return string(kind) + " support is off: start the controller with --" + string(c.Options.Kinds.Info(kind).Flag)
	}
	if outage, out := c.Outages[kind]; out {
		return string(kind) + " support is off, as " + string(outage)
	}
	return ""
}

// StackIndex returns the position of the named Stack in Stacks.
func (c *Container) StackIndex(name string) (int, bool) {
	return slices.BinarySearchFunc(c.Stacks, name, func(s Stack, name string) int { return cmp.Compare(s.Name, name) })
}

// FindVersion returns the position of the named Stack if it is a version of the application, and else NoStack.
func (c *Container) FindVersion(name string) int {
	if i, exists := c.StackIndex(name); exists && c.Stacks[i].IsVersion() {
		return i
	}
	return NoStack
}

// CurrentVersion returns the version of the Stack that the template describes, with the dots that its name lacks.
func (c *Container) CurrentVersion() string {
	inName, written := c.CurrentStack[len(c.StackSet.Name)+1:], c.StackSet.Spec.StackTemplate.Spec.Version
	if hash, undotted := strings.CutPrefix(inName, Undotted(written)); undotted && strings.Contains(written, ".") {
		return written + hash
	}
	return inName
}

// Family returns the name that the Stacks of one template version have in common, with the version's dots.
func (c *Container) Family(s *Stack) string {
	set := c.StackSet.Name
	version, hashed := s.Annotations[v1.AnnotationTemplateVersion]
	if hashed && strings.HasPrefix(s.Name, set+"-"+Undotted(version)+"-") {
		return set + "-" + version
	}
	if version := VersionOf(set, s.Stack); !strings.HasSuffix(s.Name, version) {
		return set + "-" + version
	}
	return s.Name
}

const defaultDrain = 10 * time.Second

// Drain returns how long pods and routes outlive their traffic.
func (c *Container) Drain() time.Duration {
	if seconds := c.StackSet.Spec.StackLifecycle.DrainSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	if RunsWorkers(c.StackSet) && !c.TakesRequests() {
		return 0 // No router has to catch up, and a worker ends its job in its pod's grace period.
	}
	return defaultDrain
}

// Each visits every object of the container.
func (c *Container) Each(visit func(Object)) {
	visit(c.Owner)
	for _, obj := range c.Owned {
		visit(obj)
	}
	for i := range c.Stacks {
		for _, obj := range c.Stacks[i].Owned {
			visit(obj)
		}
	}
	for i := range c.Experiments {
		for _, obj := range c.Experiments[i].Owned {
			visit(obj)
		}
	}
	for _, obj := range c.Others {
		visit(obj)
	}
	for _, obj := range c.Strays {
		visit(obj)
	}
	if c.Referent != nil {
		for _, obj := range c.Referent.Objects {
			visit(obj)
		}
	}
}

// Leaving reports whether the Stack is being deleted.
func (s *Stack) Leaving() bool { return s.DeletionTimestamp != nil }

// IsArm reports whether the Stack is an experiment's.
func (s *Stack) IsArm() bool { return s.ArmOf != "" }

// IsVersion reports whether the Stack may be given traffic in its own right: it is no arm, and is not being deleted.
func (s *Stack) IsVersion() bool { return !s.Leaving() && !s.IsArm() }

// Forwards reports whether the Stack sends its traffic to another cluster.
func (s *Stack) Forwards() bool {
	_, forwards := s.Annotations[v1.AnnotationForward]
	return forwards
}

// Routed reports whether any routing block is set.
func Routed(routing *v1.Routing) bool { return *routing != v1.Routing{} }
