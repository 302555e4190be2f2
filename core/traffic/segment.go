package traffic

import (
	"math"
	"strconv"
	"strings"
)

// Segment is the half-open part [Lo, Hi) of the requests that a route matches.
// Every empty segment is the zero value.
type Segment struct{ Lo, Hi Weight }

// Between returns the segment [lo, hi).
func Between(lo, hi Weight) Segment {
	if lo >= hi {
		return Segment{}
	}
	return Segment{Lo: lo, Hi: hi}
}

// Width is the share of the traffic in the segment.
func (s Segment) Width() Weight { return s.Hi - s.Lo }

// Empty reports whether the segment matches nothing.
func (s Segment) Empty() bool { return s.Hi <= s.Lo }

// Intersect returns what two segments have in common.
func (s Segment) Intersect(other Segment) Segment {
	return Between(max(s.Lo, other.Lo), min(s.Hi, other.Hi))
}

// Meets reports whether two segments have anything in common.
func (s Segment) Meets(other Segment) bool { return !s.Intersect(other).Empty() }

const predicateOpening = "TrafficSegment("

// Predicate returns the segment as a Skipper predicate. The bounds have two more
// decimals than the precision, or as many as it takes to be exact.
func (s Segment) Predicate(precision Precision) string {
	decimals := 2 + int(precision.Fitting(s.Lo, s.Hi))
	text := append(make([]byte, 0, 32), predicateOpening...)
	text = append(appendBound(text, s.Lo, decimals), ", "...)
	return string(append(appendBound(text, s.Hi, decimals), ')'))
}

func appendBound(text []byte, bound Weight, decimals int) []byte {
	text = append(text, byte('0'+bound/Total), '.')
	for unit := Total / 10; decimals > 0; unit, decimals = unit/10, decimals-1 {
		text = append(text, byte('0'+bound/unit%10))
	}
	return text
}

// CutPredicate splits a Skipper expression around its first TrafficSegment predicate.
func CutPredicate(expression string) (before, arguments, after string, found bool) {
	before, rest, found := strings.Cut(expression, predicateOpening)
	if found {
		arguments, after, found = strings.Cut(rest, ")")
	}
	return before, arguments, after, found
}

// ParseSegment reads the first TrafficSegment predicate of a Skipper expression.
// It fails on any that Skipper would drop.
func ParseSegment(expression string) (Segment, bool) {
	_, arguments, _, found := CutPredicate(expression)
	first, second, _ := strings.Cut(arguments, ",")
	lo, loValid := parseBound(first)
	hi, hiValid := parseBound(second)
	if !found || !loValid || !hiValid || lo > hi {
		return Segment{}, false
	}
	return Between(Weight(math.Round(lo*float64(Total))), Weight(math.Round(hi*float64(Total)))), true
}

// parseBound takes plain decimals only: Skipper knows no signs or exponents.
func parseBound(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }) {
		return 0, false
	}
	bound, err := strconv.ParseFloat(text, 64)
	return bound, err == nil && bound <= 1
}
