package router

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Input is a container as the routers see it.
type Input struct {
	*model.Container
	// Backends has an entry for each Stack.
	Backends []Backend
}

// Backend is what a router needs to know of a Stack beyond its objects.
type Backend struct {
	// Port is the port of the Stack's Service that routes lead to, if HasPort is set.
	Port    intstr.IntOrString
	HasPort bool
	// Invalid means that no route can be rendered from the Stack's spec. Its share still moves.
	Invalid bool
	// Portless means that a router needs no port to reach the Stack, so that status.traffic lists it even without one.
	Portless bool
	// Selector selects the pods that take its traffic, and Ready counts those that are ready.
	Selector map[string]string
	Ready    int32
	// Size is how many of them its workload is to have.
	Size int32
	// Ports holds those of its Service, and Pods is the template of those pods.
	Ports []corev1.ServicePort
	Pods  *corev1.PodTemplateSpec
}

// PortNumber returns a Stack's port as a number, or the fallback for a name that its Service lacks.
func (in *Input) PortNumber(stack, fallback int) int {
	if backend := &in.Backends[stack]; backend.HasPort {
		return in.numberOf(stack, backend.Port, fallback)
	}
	return fallback
}

// LeadsTo reports whether a Stack's routes, if it has any, lead to a port of its Service, by its name or its number.
func (in *Input) LeadsTo(stack int, port intstr.IntOrString) bool {
	backend := &in.Backends[stack]
	return !backend.HasPort || backend.Port == port || in.numberOf(stack, backend.Port, 0) == in.numberOf(stack, port, -1)
}

func (in *Input) numberOf(stack int, port intstr.IntOrString, fallback int) int {
	if port.Type == intstr.Int {
		return int(port.IntVal)
	}
	s := &in.Stacks[stack]
	if service := model.Find[*corev1.Service](s.Owned, s.ServiceName); service != nil {
		for _, offered := range service.Spec.Ports {
			if offered.Name == port.StrVal {
				return int(offered.Port)
			}
		}
	}
	return fallback
}

// NameOf is what a message calls another application's route. One in another namespace may be another tenant's.
func (in *Input) NameOf(neighbour model.Object) string {
	if neighbour.GetNamespace() != in.StackSet.Namespace {
		return "a route of another namespace"
	}
	return model.KeyOf(neighbour).String()
}

// StackBehind returns the position of the Stack whose Service has a name, or else that has the name itself.
func StackBehind(c *model.Container, name string) (int, bool) {
	named, exists := c.StackIndex(name)
	if exists && c.Stacks[named].ServiceName == name {
		return named, true
	}
	if i := slices.IndexFunc(c.Stacks, func(s model.Stack) bool { return s.ServiceName == name }); i >= 0 {
		return i, true
	}
	return named, exists
}

// Reported returns the weights in status.traffic, less those of Stacks that are gone or leaving.
func Reported(c *model.Container) traffic.Weights {
	weights := make(traffic.Weights, len(c.Stacks))
	for _, entry := range c.StackSet.Status.Traffic {
		if i, found := StackBehind(c, entry.ServiceName); found && !c.Stacks[i].Leaving() {
			weights[i] = traffic.FromPercent(entry.Weight)
		}
	}
	return weights
}

// StatusEntries returns weights in the form of status.traffic.
func (in *Input) StatusEntries(weights traffic.Weights) []v1.ActualTraffic {
	var entries []v1.ActualTraffic
	for i := range in.Stacks {
		s := &in.Stacks[i]
		if backend := &in.Backends[i]; !backend.HasPort && !backend.Portless || s.Leaving() {
			continue
		}
		entries = append(slices.Grow(entries, len(in.Stacks)-i), v1.ActualTraffic{
			StackName:   s.Name,
			ServiceName: s.ServiceName,
			ServicePort: in.Backends[i].Port,
			Weight:      weights[i].AsPercent(),
		})
	}
	return entries
}

// WeightsOf returns the weights of some shares.
func WeightsOf(shares []Share) traffic.Weights {
	weights := make(traffic.Weights, len(shares))
	for i := range shares {
		weights[i] = shares[i].Weight
	}
	return weights
}

// FillUp scales weights up to the whole, as is needed when a serving Stack was lost.
func FillUp(c *model.Container, weights traffic.Weights) traffic.Weights {
	if weights.Sum() == traffic.Total {
		return weights
	}
	return traffic.Normalise(weights, traffic.PrecisionOf(c.StackSet).Fitting(weights...))
}
