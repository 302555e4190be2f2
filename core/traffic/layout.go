package traffic

import (
	"cmp"
	"slices"
)

// Layout is the live segments of a container's Stacks. They may overlap, as they do
// halfway through a switch, and leave holes, as they do when a route was deleted.
//
// In the order of their bounds, each Stack owns the part of its segment that no earlier
// one reaches. A move packs the new weights in that same order, and rewrites a Stack
// only after all that take over a part of what it owns:
//
//	live    A [0, .4)  B [.4, .6)  C [.6, 1)
//	target  A [0, .1)  B [.1, .5)  C [.5, 1)
//	writes  C takes [.5, .6) from B; then B takes [.1, .4) from A; then A.
//
// So whatever was covered stays covered after each write. The owned parts and the targets
// are each disjoint and in the same order, so no two Stacks can wait for each other.
type Layout struct {
	// order has the Stacks with a live segment by their bounds, then the others by name.
	order []int
	live  []Segment
	owned []Segment
}

// NewLayout arranges the live segments, one for each Stack in the order of their names.
func NewLayout(live []Segment) Layout {
	l := Layout{order: make([]int, len(live)), live: live, owned: make([]Segment, len(live))}
	for i := range l.order {
		l.order[i] = i
	}
	slices.SortStableFunc(l.order, func(a, b int) int {
		return cmp.Or(cmp.Compare(l.start(a), l.start(b)), cmp.Compare(live[a].Hi, live[b].Hi))
	})
	var reach Weight
	for _, i := range l.order {
		l.owned[i] = Between(max(live[i].Lo, reach), live[i].Hi)
		reach = max(reach, live[i].Hi)
	}
	return l
}

func (l Layout) start(i int) Weight {
	if l.live[i].Empty() {
		return Total
	}
	return l.live[i].Lo
}

// Owned returns the part of the traffic that a Stack answers for.
func (l Layout) Owned(i int) Segment { return l.owned[i] }

// Pack returns the segments that give each Stack its weight.
func (l Layout) Pack(weights Weights) []Segment {
	targets := make([]Segment, len(weights))
	var edge, reach Weight
	for at, i := range l.order {
		// A Stack whose segment was lost goes back into the hole it left, so that no neighbour has to move.
		if hole := Between(reach, l.live[i].Lo); !hole.Empty() && edge == reach {
			fits := func(lost int) bool {
				return l.live[lost].Empty() && targets[lost].Empty() && weights[lost] == hole.Width()
			}
			if found := slices.IndexFunc(l.order[at:], fits); found >= 0 {
				targets[l.order[at+found]], edge = hole, hole.Hi
			}
		}
		reach = max(reach, l.live[i].Hi)
		if targets[i].Empty() {
			targets[i] = Between(edge, edge+weights[i])
			edge += weights[i]
		}
	}
	return targets
}

// Move is the rewriting of one Stack's segment.
type Move struct {
	Stack int
	// After holds the Stacks whose moves must be made first.
	After []int
}

// Moves orders the rewriting of the Stacks for which changes is true.
// Every other Stack must be at its target already.
func (l Layout) Moves(targets []Segment, changes func(stack int) bool) []Move {
	var moves []Move
	var visited []bool
	var visit func(i int)
	visit = func(i int) {
		if visited[i] {
			return
		}
		visited[i] = true
		move := Move{Stack: i}
		for _, j := range l.order {
			if j != i && targets[j].Meets(l.owned[i]) && changes(j) {
				visit(j)
				move.After = append(move.After, j)
			}
		}
		moves = append(moves, move)
	}
	for _, i := range l.order {
		if changes(i) {
			if visited == nil {
				visited = make([]bool, len(targets))
			}
			visit(i)
		}
	}
	return moves
}
