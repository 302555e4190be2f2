package traffic_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/traffic"
)

// percents makes segments from pairs of bounds.
func percents(bounds ...traffic.Weight) (segments []traffic.Segment) {
	for pair := range slices.Chunk(bounds, 2) {
		segments = append(segments, traffic.Between(pair[0]*traffic.Percent, pair[1]*traffic.Percent))
	}
	return segments
}

func movesTo(live, targets []traffic.Segment) []traffic.Move {
	return traffic.NewLayout(live).Moves(targets, func(i int) bool { return live[i] != targets[i] })
}

func TestLayout(t *testing.T) {
	for name, test := range map[string]struct {
		live, want []traffic.Segment
		order      []int
	}{
		"at rest":                      {percents(40, 100, 0, 40), percents(40, 100, 0, 40), nil},
		"growth comes first":           {percents(0, 50, 50, 100), percents(0, 80, 80, 100), []int{0, 1}},
		"but not the largest growth":   {percents(0, 40, 40, 60, 60, 100), percents(0, 10, 10, 50, 50, 100), []int{2, 1, 0}},
		"an overlap is no deadlock":    {percents(0, 90, 50, 100), percents(0, 60, 60, 100), []int{1, 0}},
		"a newcomer is appended":       {percents(0, 0, 0, 60, 60, 100), percents(90, 100, 0, 50, 50, 90), []int{0, 2, 1}},
		"an emptied segment goes last": {percents(0, 100, 0, 0), percents(0, 0, 0, 100), []int{1, 0}},
		"a lost one fills its hole":    {percents(0, 20, 0, 0, 50, 100), percents(0, 20, 20, 50, 50, 100), []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			var weights traffic.Weights
			for _, segment := range test.want {
				weights = append(weights, segment.Width())
			}
			targets := traffic.NewLayout(test.live).Pack(weights)
			var order []int
			for _, move := range movesTo(test.live, targets) {
				order = append(order, move.Stack)
			}
			if !slices.Equal(targets, test.want) || !slices.Equal(order, test.order) {
				t.Errorf("got %v in the order %v, want %v in the order %v", targets, order, test.want, test.order)
			}
		})
	}
}

// Drawn bounds lie on a coarse grid, so that they often meet, and so that a set of cells fits in a word.
const (
	cells    = 20
	cell     = traffic.Total / cells
	allCells = 1<<cells - 1
)

func coverage(segments ...traffic.Segment) (covered uint32) {
	for _, segment := range segments {
		covered |= 1<<(segment.Hi/cell) - 1<<(segment.Lo/cell)
	}
	return covered
}

func drawBound(t *rapid.T) traffic.Weight {
	return traffic.Weight(rapid.IntRange(0, cells).Draw(t, "bound")) * cell
}

func drawWeights(t *rapid.T, stacks int) traffic.Weights {
	cuts := []traffic.Weight{0, traffic.Total}
	for range stacks - 1 {
		cuts = append(cuts, drawBound(t))
	}
	slices.Sort(cuts)
	weights := make(traffic.Weights, stacks)
	for i := range weights {
		weights[i] = cuts[i+1] - cuts[i]
	}
	return rapid.Permutation(weights).Draw(t, "weights")
}

// drawLive returns arbitrary segments, or a layout for the weights from which some segments were lost.
func drawLive(t *rapid.T, weights traffic.Weights) []traffic.Segment {
	live, tiled := make([]traffic.Segment, len(weights)), rapid.Bool().Draw(t, "tiled")
	var edge traffic.Weight
	for i, weight := range weights {
		live[i], edge = traffic.Between(edge, edge+weight), edge+weight
		if !tiled || rapid.Bool().Draw(t, "damaged") {
			live[i] = traffic.Between(drawBound(t), drawBound(t))
		}
	}
	return live
}

func TestAnyLayoutMovesWithoutAGap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := drawWeights(t, rapid.IntRange(1, 8).Draw(t, "stacks"))
		live := drawLive(t, weights)
		targets := traffic.NewLayout(live).Pack(weights)
		for i, target := range targets {
			if target.Width() != weights[i] || coverage(targets...) != allCells {
				t.Fatalf("%v with the weights %v is packed as %v", live, weights, targets)
			}
		}

		start, covered := slices.Clone(live), coverage(live...)
		for pending := movesTo(start, targets); len(pending) > 0; {
			free := slices.DeleteFunc(slices.Clone(pending), func(move traffic.Move) bool {
				return slices.ContainsFunc(move.After, func(earlier int) bool { return live[earlier] != targets[earlier] })
			})
			if len(free) == 0 || free[0].Stack != pending[0].Stack {
				t.Fatalf("from %v to %v, the moves %v are in a cycle or out of order", start, targets, pending)
			}
			next := rapid.SampledFrom(free).Draw(t, "move").Stack
			live[next] = targets[next]
			pending = slices.DeleteFunc(pending, func(move traffic.Move) bool { return move.Stack == next })
			if covered&^coverage(live...) != 0 {
				t.Fatalf("from %v to %v, writing %d leaves a gap: %v", start, targets, next, live)
			}
			covered = coverage(live...)
		}
		if again := traffic.NewLayout(live).Pack(weights); !slices.Equal(live, targets) || !slices.Equal(again, targets) {
			t.Fatalf("the moves end at %v and go on to %v, want rest at %v", live, again, targets)
		}
	})
}

func TestOwnedPartsDivideWhatIsCovered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := drawLive(t, drawWeights(t, rapid.IntRange(1, 8).Draw(t, "stacks")))
		layout := traffic.NewLayout(live)
		var all uint32
		for i := range live {
			owned := coverage(layout.Owned(i))
			if owned&all != 0 || owned&^coverage(live[i]) != 0 {
				t.Fatalf("in %v, Stack %d owns %v", live, i, layout.Owned(i))
			}
			all |= owned
		}
		if all != coverage(live...) {
			t.Fatalf("a part of %v has no owner", live)
		}
	})
}
