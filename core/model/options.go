package model

import (
	"time"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Options are the operator's settings that bear on a plan.
type Options struct {
	Kinds *Kinds
	// Flags holds the values of the flags that features declare.
	Flags FlagValues

	ControllerID string
	// ClusterDomains give each Stack a host name of its own.
	ClusterDomains []string
	// SourceSwitchTTL is how long a route outlives the arrival of its replacement.
	SourceSwitchTTL time.Duration
	// Endpoints are the servers that analyses may ask.
	Endpoints Endpoints
}

// Manages reports whether a StackSet or free-standing experiment belongs to this controller.
func (o *Options) Manages(root Object) bool {
	return root.GetAnnotations()[v1.AnnotationController] == o.ControllerID
}

// Enabled reports whether a kind is required, or is turned on by its flag.
func (o *Options) Enabled(kind Kind) bool {
	flag := o.Kinds.Info(kind).Flag
	return flag == "" || o.Flags.On(flag)
}

// EnabledKinds returns the kinds that the controller is to read, owners first.
func (o *Options) EnabledKinds() []Kind {
	var kinds []Kind
	for i := range o.Kinds.all {
		if kind := o.Kinds.all[i].Kind; o.Enabled(kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Outage is why an optional kind that is turned on cannot be read.
type Outage string

const (
	// NotInstalled means that the kind has no CRD, and therefore no objects.
	NotInstalled Outage = "its CRD is not installed"
	// Forbidden means that objects of the kind may exist unseen.
	Forbidden Outage = "the controller's role may not list it"
	// Failing is for any other error that lasts while the API server answers for other kinds.
	Failing Outage = "the API server keeps failing to list or watch it"
)

// HidesObjects reports whether objects of the kind may exist unseen.
func (o Outage) HidesObjects() bool { return o != "" && o != NotInstalled }

// Outages holds the optional kinds that cannot be read.
type Outages map[Kind]Outage
