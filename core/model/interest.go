package model

import (
	"iter"
	"maps"
	"strings"
)

// A container at rest is planned again only when it is woken, so each object that assembling it has looked for must
// wake it, whether or not that was found. Most such names start with the owner's, and need no record.
// For any other the container has an Interest.

// Interest names an object that a container has looked for. With no name, it stands for all that Selecting returns.
type Interest Key

// kindHost is the kind of an Interest in all routes of a host.
const kindHost Kind = "host"

// InterestInHost returns the interest in the routes of a host.
func InterestInHost(host string) Interest { return Interest{Kind: kindHost, Name: host} }

// NamedAfter reports whether NamesakesOf finds an owner by a key.
func NamedAfter(key Key, owner Object) bool {
	rest, starts := strings.CutPrefix(key.Name, owner.GetName())
	return starts && key.Namespace == owner.GetNamespace() && (rest == "" || rest[0] == '-' || rest[0] == '.')
}

// NamesakesOf yields the StackSets and experiments whose names start that of an object.
func (x *Index) NamesakesOf(key Key) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for end := len(key.Name); end > 0; end = strings.LastIndexAny(key.Name[:end], "-.") {
			for _, kind := range [...]Kind{KindStackSet, KindExperiment} {
				if owner := x.Get(Key{kind, key.Namespace, key.Name[:end]}); owner != nil && !yield(owner) {
					return
				}
			}
		}
	}
}

// InterestsIn returns all the interests that an object answers.
func (x *Index) InterestsIn(obj Object) []Interest {
	key := KeyOf(obj)
	interests := []Interest{Interest(key)}
	if workload := x.kinds.workloadOf(obj); workload.Name != "" {
		interests = append(interests, Interest(workload))
	}
	if _, owned := x.kinds.Parent(obj); !owned && x.kinds.Info(key.Kind).SelectsPods {
		interests = append(interests, Interest{Kind: key.Kind, Namespace: key.Namespace})
	}
	for _, host := range x.hostsOf(obj) {
		interests = append(interests, InterestInHost(host))
	}
	return interests
}

// TakeContested returns the hosts on which a Clash may have begun or ended since the last call.
func (x *Index) TakeContested() iter.Seq[string] {
	hosts := x.claims.contested
	x.claims.contested = nil
	return maps.Keys(hosts)
}
