package traffic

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

// Contains reports whether all of another segment is in this one.
func (s Segment) Contains(other Segment) bool { return s.Intersect(other) == other }
