package invariants

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// units measure traffic in ten-thousandths, the finest that a segment can express.
type units int

const whole units = 10000

func toUnits(fraction float64) units { return units(math.Round(fraction * float64(whole))) }

func (u units) String() string { return fmt.Sprintf("%g%%", float64(u)/100) }

// span is the range [lo, hi) of the random number that a router draws for a request.
type span struct{ lo, hi units }

func (s span) width() units { return max(s.hi-s.lo, 0) }

func (s span) String() string {
	return fmt.Sprintf("[%g, %g)", float64(s.lo)/float64(whole), float64(s.hi)/float64(whole))
}

// cover is a set of spans, which may overlap.
type cover []span

// firstGap returns the lowest part of want that c leaves out. It sorts c.
func (c cover) firstGap(want ...span) (gap span, found bool) {
	slices.SortFunc(c, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	for _, rest := range want {
		for _, s := range c {
			if s.lo > rest.lo {
				rest.hi = min(rest.hi, s.lo)
				break
			}
			rest.lo = max(rest.lo, s.hi)
		}
		if rest.width() > 0 && (!found || rest.lo < gap.lo) {
			gap, found = rest, true
		}
	}
	return gap, found
}

func (c cover) complete() bool {
	_, found := c.firstGap(span{0, whole})
	return !found
}
