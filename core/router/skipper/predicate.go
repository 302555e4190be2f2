package skipper

import (
	"math"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const predicateOpening = "TrafficSegment("

// Predicate returns a segment as a Skipper predicate. The bounds have two more
// decimals than the precision, or as many as it takes to be exact.
func Predicate(segment traffic.Segment, precision traffic.Precision) string {
	decimals := 2 + int(precision.Fitting(segment.Lo, segment.Hi))
	text := append(make([]byte, 0, 32), predicateOpening...)
	text = append(appendBound(text, segment.Lo, decimals), ", "...)
	return string(append(appendBound(text, segment.Hi, decimals), ')'))
}

func appendBound(text []byte, bound traffic.Weight, decimals int) []byte {
	text = append(text, byte('0'+bound/traffic.Total), '.')
	unit := traffic.Total
	for range decimals {
		unit /= 10
		text = append(text, byte('0'+bound/unit%10))
	}
	return text
}

// cutPredicate splits a Skipper expression around its first TrafficSegment predicate.
func cutPredicate(expression string) (before, arguments, after string, found bool) {
	before, rest, found := strings.Cut(expression, predicateOpening)
	if found {
		arguments, after, found = strings.Cut(rest, ")")
	}
	return before, arguments, after, found
}

// ParseSegment reads the first TrafficSegment predicate of a Skipper expression.
// It fails on any that Skipper would drop.
func ParseSegment(expression string) (traffic.Segment, bool) {
	_, arguments, _, found := cutPredicate(expression)
	first, second, _ := strings.Cut(arguments, ",")
	lo, loValid := parseBound(first)
	hi, hiValid := parseBound(second)
	if !found || !loValid || !hiValid || lo > hi {
		return traffic.Segment{}, false
	}
	weight := func(bound float64) traffic.Weight { return traffic.Weight(math.Round(bound * float64(traffic.Total))) }
	return traffic.Between(weight(lo), weight(hi)), true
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

// replaceSegment puts a predicate in the place of an expression's segment, or in front if it has none.
func replaceSegment(expression, predicate string) string {
	before, _, after, found := cutPredicate(expression)
	switch {
	case found:
		return before + predicate + after
	case strings.TrimSpace(before) == "":
		return predicate
	default:
		return predicate + " && " + strings.TrimRight(before, "& ")
	}
}

// groupSegment returns the segment that all routes of a RouteGroup agree on.
func groupSegment(group *rgv1.RouteGroup) (traffic.Segment, bool) {
	var agreed traffic.Segment
	for i, route := range group.Spec.Routes {
		at := lastSegment(route.Predicates)
		if at < 0 {
			return traffic.Segment{}, false
		}
		segment, readable := ParseSegment(route.Predicates[at])
		if !readable || i > 0 && segment != agreed {
			return traffic.Segment{}, false
		}
		agreed = segment
	}
	return agreed, len(group.Spec.Routes) > 0
}

// lastSegment returns the position of the last TrafficSegment among some predicates, which is ours, or -1.
func lastSegment(predicates []string) int {
	for i, predicate := range slices.Backward(predicates) {
		if before, _, _, found := cutPredicate(predicate); found && strings.TrimSpace(before) == "" {
			return i
		}
	}
	return -1
}

// quote makes text a string of Skipper's route language, in which only these two characters can end or bend one.
func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

func priority(points int) string { return "Weight(" + strconv.Itoa(points) + ")" }

// matchPredicates uses patterns for plain values too, as Skipper drops a route with two Header predicates of one name.
func matchPredicates(match *v1.Match) []string {
	var predicates []string
	add := func(predicate string, test v1.ValueMatch) {
		if test.Regex == "" {
			test.Regex = "^" + regexp.QuoteMeta(test.Value) + "$"
		}
		predicates = append(predicates, predicate+"("+quote(test.Name)+", "+quote(test.Regex)+")")
	}
	for _, test := range match.Headers {
		// Of two spellings of one name, Skipper would keep the tests of only one.
		test.Name = textproto.CanonicalMIMEHeaderKey(test.Name)
		add("HeaderRegexp", test)
	}
	for _, test := range match.Cookies {
		add("Cookie", test)
	}
	return predicates
}
