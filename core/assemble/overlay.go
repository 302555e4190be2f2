package assemble

import "github.com/stackshift-io/stackshift/core/builtin"

// overlayRouting lets the routers give Stacks other blocks than their own, and looks up the names that those bring.
func (a *assembly) overlayRouting() {
	routers := builtin.Routers()
	routers.Overlay(&a.Container)
	for i := range a.Stacks {
		if s := &a.Stacks[i]; s.Overlay != nil {
			a.claimant = s.Owned
			for _, r := range routers {
				r.StackNames(a.StackSet, s.Name, s.Routing(), a)
			}
		}
	}
}
