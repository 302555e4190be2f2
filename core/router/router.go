// Package router is the router seam: which objects carry a set of weights, in what order they are written, and what
// they carry now. Each router is a package below this one. A Table joins them, so the planner sees only one.
package router

import (
	"errors"
	"strconv"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Router is one way of sending requests to Stacks. It has no state: Read gives what it knows of one container.
// Embed Defaults for the methods that a router has no use for.
type Router interface {
	// Feature declares the router's kinds, rights and flags.
	Feature() model.Feature
	Traits() Traits
	// Fields returns the paths of the routing blocks that ask for this router.
	Fields() []string

	// Port returns the Service port that the router's blocks name. It reports false if they are not set.
	Port(routing *v1.Routing) (port intstr.IntOrString, asked bool)
	// AskedBy reports whether a StackSet asks for a Portless router, which has no block that a Stack would copy.
	AskedBy(set *v1.StackSet) bool
	// Validate refuses blocks from which no route can be rendered.
	Validate(routing *v1.Routing) error
	// CheckLimits refuses blocks with lists that are too long to plan.
	CheckLimits(routing *v1.Routing) error
	// CheckNew refuses what a new Stack must not have, although an inherited one may.
	CheckNew(routing *v1.Routing) error
	// CheckName refuses a name for a new Stack if its routes would clash with those of another.
	CheckName(c *model.Container, stack string) error
	// CheckStack refuses a Stack's blocks if they do not fit that Stack.
	CheckStack(c *model.Container, s *model.Stack) *change.Problem
	// Unavailable reports a block that has no effect, because the router cannot use its kind.
	Unavailable(c *model.Container, routing *v1.Routing) *change.Problem

	// StackSetNames and StackNames tell the names of the objects that the router may create for each.
	StackSetNames(set *v1.StackSet, wanted model.Wanted)
	StackNames(set *v1.StackSet, stack string, routing *v1.Routing, wanted model.Wanted)
	// Annotation returns an annotation that the router's flags want added to the StackSet, or the zero value.
	Annotation(c *model.Container) change.Annotation
	// Hosts returns the host names of one of the router's objects, and nil for any other object.
	Hosts(route model.Object) []string
	// NeighbourHosts returns the hosts, as KindInfo.Hosts gives them, on which another
	// application's route could lose requests to a match or mirror on the routes of some blocks.
	NeighbourHosts(routing *v1.Routing) []string

	// CarriesWeights reports whether an object, which need not exist, is one that would carry weights.
	CarriesWeights(c *model.Container, key model.Key) bool
	// Hidden says why the router may have routes that cannot be seen. It is empty if it has none.
	Hidden(c *model.Container) string
	// Read returns the router's routes in a container, or nil if it neither has nor wants any.
	Read(in *Input, role Role) Routes
}

// Traits are the facts about a router that the rules for all routers depend on.
type Traits struct {
	// Noun is what messages call the router's route.
	Noun string
	// Remedy completes the sentence "give ...", for a Stack that no route reaches.
	Remedy string
	// PerStack means that routes are made from the blocks that are frozen in each Stack. They therefore outlast the
	// StackSet's block until another router is asked for, and reach a newer Stack only through an overlay.
	PerStack bool
	// StatusOnly means that the router has no objects, and that something else reads status.traffic.
	StatusOnly bool
	// Portless means that the router works on pods, and not on requests to a port of each Stack's Service.
	Portless bool
	// StackSuffix is what the router adds to a Stack's name for the object that carries its weight, if it has one.
	StackSuffix string
}

// Routes is one router's objects in one container. The methods that take a builder plan writes; all others
// only answer. Embed NoRoutes for the methods that a router has no use for.
type Routes interface {
	// State is what the live objects carry.
	State() State
	// Reach says whether the router can send traffic to a Stack.
	Reach(stack int) Reach
	// Pending names an object that a Stack lacks before it can gain traffic, if any.
	Pending(stack int) string
	// Stranded reports whether a Stack's requests have lost a route that cannot be made
	// again, while the other Stacks keep theirs. refused holds the creations that were rejected.
	Stranded(stack int, refused []model.Key) bool
	// Frozen names the fields of the StackSet's blocks that have no effect on a Stack, as it has its own.
	Frozen(stack int) []string
	// CheckWeights says why the objects cannot hold some weights. It is empty if they can.
	CheckWeights(weights traffic.Weights) string
	// CompleteSince returns since when the router could have served every request alone, if it can.
	CompleteSince() (since time.Time, complete bool)

	// CheckMatchAndMirror says why the routes cannot match and mirror as asked, if so.
	CheckMatchAndMirror(asked MatchAndMirror) error
	// HasMatchAndMirror reports whether the live routes match and mirror just what is asked.
	HasMatchAndMirror(asked MatchAndMirror) bool

	// RequestMetric describes the router's count of a Stack's requests, if an autoscaler's metric type is the router's.
	RequestMetric(stack int, metric v1.MetricType) (Metric, bool)
	// RouteIDs returns a regular expression for the ids under which the router's own metrics show a Stack, if any.
	RouteIDs(s *model.Stack) string
	// OwnHost returns a host name that reaches a Stack whatever its weight, if it has one.
	OwnHost(s *model.Stack) string

	// PlanWeights plans the writes that put the goal into the objects, in an order that leaves no gap.
	PlanWeights(b *change.Builder, goal Goal) change.Task
	// PlanMatchAndMirror plans the routes that are asked for, and the removal of any others.
	// Whatever sends the candidate new requests must wait for the gate.
	PlanMatchAndMirror(b *change.Builder, asked MatchAndMirror, gate change.Task) change.Task
	// PlanPreview plans the routes that reach a Stack under its own host name, whatever its weight.
	PlanPreview(b *change.Builder, stack int)
	// PlanConversionEnd plans the deletion of objects that the router has replaced by others of its own.
	PlanConversionEnd(b *change.Builder, after change.Task)
	// PlanRemoval plans the deletion of all the objects that carry weights.
	PlanRemoval(b *change.Builder, after change.Task)
}

// Reach says whether a router can send traffic to a Stack.
type Reach int

const (
	// NoRoute means that the router has no route to the Stack, although another router may.
	NoRoute Reach = iota
	// Reaches means that the router has a route to the Stack, or will make one.
	Reaches
	// Refuses means that the router carries all weights and cannot carry this Stack's, so that it can have none.
	Refuses
)

// Role is where a router stands among the others of a container.
type Role struct {
	// Assumed is the weights to assume where the router's own objects say nothing.
	Assumed traffic.Weights
	// Leaving means that the StackSet has dropped the router. It keeps what it has up to date, and creates nothing.
	Leaving bool
	// ReplacedBy is the Noun of a router that takes the place of a leaving one, if any.
	ReplacedBy string
}

// State is what one router's objects carry.
type State struct {
	// Shares has an entry for each Stack. It is nil if the router has nothing to say about weights.
	Shares []Share
	// OwnWeights means that the weights are the router's own word, and not just Role.Assumed repeated.
	OwnWeights bool
	// Exists means that there are objects which carry weights.
	Exists bool
	// Unconfirmed says why the proxies may not be doing what the objects say. It is empty if they are.
	Unconfirmed string
	// Converting means that the router is replacing its objects by others of its own. PlanConversionEnd ends that.
	Converting bool
	// Follows means that the router carries no weights. Its Shares only say which Stacks it serves, and since when.
	Follows bool
	// ChangesOver means that it may send everything to one Stack, and needs Goal.Changeover for that.
	ChangesOver bool
	// Pods is set by a router whose true shares follow from pod counts. It counts each Stack's ready pods that take part.
	Pods []int32
}

// Share is what the routes say about one Stack.
type Share struct {
	// Weight is the Stack's actual weight. Where a route is lost, it is the weight to restore.
	Weight traffic.Weight
	// Ungated is the most weight that the Stack can be given without any of its routes growing.
	Ungated traffic.Weight
	// Uncertain means that some route offers the Stack another share than Weight, as happens halfway through a switch.
	Uncertain bool
	// Serving means that some route may send the Stack a request.
	Serving bool
	// LeftOut means that a leaving router has no route for the Stack, and will make none.
	LeftOut bool
	// ChangedAt is no earlier than the last write that changed the Stack's traffic. The drain time counts from it.
	ChangedAt time.Time
}

// Goal is what the routes are to carry.
type Goal struct {
	// Weights is nil if no traffic may move.
	Weights traffic.Weights
	// MatchAndMirror may stay in an object that also holds the weights. Any other must go with the write.
	MatchAndMirror MatchAndMirror
	// After is what a move of traffic has to wait for.
	After change.Task
	// Changeover is set if some router asks for it. Without it, such a router follows the most weight at once.
	Changeover *Changeover
	// Beside is the Noun of another router that carries the same weights, if any. The Table sets it.
	Beside string
}

// WeightsOr returns the goal's weights or, if no traffic may move, those of some shares.
func (g *Goal) WeightsOr(shares []Share) traffic.Weights {
	if g.Weights != nil {
		return g.Weights
	}
	return WeightsOf(shares)
}

// MatchAndMirror is the requests that reach a candidate beside its weight. The zero value is none.
type MatchAndMirror struct {
	Stable, Candidate int
	// Match selects the requests that go to the candidate, whatever the weights.
	Match []v1.Match
	// Mirror is the share of the stable Stack's requests that are copied to the candidate.
	Mirror traffic.Weight
	// Sticky keeps each browser on the one of the two Stacks that has first answered it.
	Sticky Sticky
}

// Sticky is a cookie that the weighted routes set, and that outranks the weights. The zero value is none.
type Sticky struct {
	Cookie        string
	MaxAgeSeconds int64
	// Attempt is part of the value, so that a cookie from an earlier attempt pins nobody.
	Attempt int32
}

// On reports whether there is a cookie.
func (s Sticky) On() bool { return s.Cookie != "" }

// Value returns the one that pins a browser to a Stack. It has only letters, digits, dashes and dots.
func (s Sticky) Value(stack string) string { return stack + "." + strconv.Itoa(int(s.Attempt)) }

// Empty reports whether the candidate is sent nothing.
func (m MatchAndMirror) Empty() bool { return len(m.Match) == 0 && m.Mirror == 0 && !m.Sticky.On() }

// ErrNoRoute is the answer of CheckMatchAndMirror for a candidate that has no route to copy.
var ErrNoRoute = errors.New("the candidate has no route")

// Metric is a count of requests that a metrics adapter offers to autoscalers, on one of a router's objects.
type Metric struct {
	Object autoscalingv2.CrossVersionObjectReference
	Name   string
	Labels map[string]string
}
