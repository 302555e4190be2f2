package model

import (
	"time"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Options are the operator's settings that bear on a plan.
type Options struct {
	ControllerID string
	// ClusterDomains give each Stack a host name of its own.
	ClusterDomains []string
	// SyncedAnnotations follow the StackSet on every segment, instead of being frozen with the Stack.
	SyncedAnnotations []string
	// BackendWeightsKey is the annotation that holds the weights of a central Ingress.
	BackendWeightsKey string
	// SourceSwitchTTL is how long a route outlives the arrival of its replacement.
	SourceSwitchTTL time.Duration

	// ConvertToSegments annotates every StackSet for segments, unless SegmentsByAnnotation is set too.
	ConvertToSegments bool
	// SegmentsByAnnotation makes central mode the default of new StackSets.
	SegmentsByAnnotation bool

	// Endpoints are the servers that analyses may ask.
	Endpoints Endpoints

	Analysis    bool
	Groups      bool
	HTTPRoutes  bool
	RouteGroups bool
	CloneSets   bool
	ConfigMaps  bool
	Secrets     bool
	Credentials bool
	Forwarding  bool
}

// Manages reports whether a StackSet or free-standing experiment belongs to this controller.
func (o *Options) Manages(root Object) bool {
	return root.GetAnnotations()[v1.AnnotationController] == o.ControllerID
}

// Flag returns the flag that turns an optional kind on, and whether it is set.
// A kind that is always on has no flag.
func (o *Options) Flag(kind Kind) (flag string, on bool) {
	switch kind {
	case KindRouteGroup:
		return "--enable-routegroup-support", o.RouteGroups
	case KindHTTPRoute:
		return "--enable-httproute-support", o.HTTPRoutes
	case KindCloneSet:
		return "--enable-cloneset-support", o.CloneSets
	case KindExperiment, KindTemplate, KindClusterTemplate, KindJob:
		return "--enable-analysis-support", o.Analysis
	case KindPod, KindRevision, KindClaim:
		return "--enable-group-support", o.Groups
	case KindConfigMap:
		return "--enable-configmap-support", o.ConfigMaps
	case KindSecret:
		return "--enable-secret-support", o.Secrets
	case KindCredentials:
		return "--enable-pcs-support", o.Credentials
	default:
		return "", true
	}
}

// Outage is why an optional kind that is turned on cannot be read.
type Outage string

const (
	// NotInstalled means that the kind has no CRD, and therefore no objects.
	NotInstalled Outage = "its CRD is not installed"
	// Forbidden means that objects of the kind may exist unseen.
	Forbidden Outage = "the controller's role may not list it"
)

// Outages holds the optional kinds that cannot be read.
type Outages map[Kind]Outage

const defaultDrain = 10 * time.Second

// Drain returns how long pods and routes outlive their traffic.
func Drain(set *v1.StackSet) time.Duration {
	if seconds := set.Spec.StackLifecycle.DrainSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return defaultDrain
}

// EndOfSecond returns the latest moment that a time stored in whole seconds may stand for.
func EndOfSecond(stored time.Time) time.Time { return stored.Add(time.Second) }
