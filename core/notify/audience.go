package notify

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// audience holds the occasions that each of a StackSet's receivers wants. An empty list stands for all.
type audience map[string][]v1.Occasion

// audienceOf joins the default receivers of a StackSet's namespace with those that it names and may use.
func audienceOf(set *v1.StackSet, receivers model.Receivers) audience {
	if len(receivers) == 0 {
		return nil
	}
	a := audience{}
	for name, receiver := range receivers {
		if receiver.Default && receivers.Allows(name, set.Namespace) {
			a[name] = receiver.Occasions
		}
	}
	for _, named := range set.Spec.Notify {
		switch name := named.Receiver; {
		case !receivers.Allows(name, set.Namespace):
		case len(named.Occasions) > 0:
			a[name] = named.Occasions
		default:
			a[name] = receivers[name].Occasions
		}
	}
	return a
}

func (a audience) has(name string) bool {
	_, has := a[name]
	return has
}

// wanting returns the sorted names of the receivers that want an occasion, or nil.
func (a audience) wanting(occasion v1.Occasion) []string {
	var names []string
	for name, occasions := range a {
		if len(occasions) == 0 || slices.Contains(occasions, occasion) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
