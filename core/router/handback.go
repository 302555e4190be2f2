package router

import (
	"slices"
	"strings"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Inherited is a Router whose blocks stackset-controller knows too.
// The blocks of any other router stand in the way of a handback.
type Inherited interface {
	// Obstacles returns the router's settings in a StackSet that stackset-controller would not honour.
	Obstacles(set *v1.StackSet) []Obstacle
}

// InheritedPerStack is an Inherited router that makes routes from what each Stack says.
type InheritedPerStack interface {
	// StackObstacles returns the router's settings in a Stack that stackset-controller would not honour.
	StackObstacles(stack *v1.Stack) []Obstacle
}

// Obstacle is a field of a StackSet or Stack that stackset-controller would not honour, and what to do about it.
type Obstacle struct {
	Field, Remedy string
}

// Obstacles returns what the routers have in a StackSet that stackset-controller would not honour.
func (l List) Obstacles(set *v1.StackSet) []Obstacle {
	var obstacles []Obstacle
	for _, r := range l {
		if inherited, ok := r.(Inherited); ok {
			obstacles = append(obstacles, inherited.Obstacles(set)...)
		} else if asks(set, r) && !r.Traits().StatusOnly { // One without objects leaves none to replace.
			obstacles = append(obstacles, Obstacle{
				Field:  strings.Join(r.Fields(), ", "),
				Remedy: "replace it with " + l.inherited().Fields(),
			})
		}
	}
	return obstacles
}

// StackObstacles returns what the routers have in a Stack that stackset-controller would not honour.
func (l List) StackObstacles(stack *v1.Stack) []Obstacle {
	var obstacles []Obstacle
	for _, r := range l {
		if inherited, ok := r.(InheritedPerStack); ok {
			obstacles = append(obstacles, inherited.StackObstacles(stack)...)
		}
	}
	return obstacles
}

func (l List) inherited() List {
	return slices.DeleteFunc(slices.Clone(l), func(r Router) bool {
		_, inherited := r.(Inherited)
		return !inherited
	})
}
