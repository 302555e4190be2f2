package skipper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ingressPaths is the paths of an Ingress. There is at least one, and each has a type.
type ingressPaths []v1.IngressPath

// pathsOf returns those of a block, whichever of its two fields has them.
func pathsOf(block *v1.Ingress) ingressPaths {
	if len(block.Paths) == 0 {
		return withTypes(v1.IngressPath{Path: block.Path})
	}
	return withTypes(block.Paths...)
}

// livePaths returns the paths of an Ingress's first rule, each once.
func livePaths(live *networkingv1.Ingress) ingressPaths {
	if firstPath(live) == nil {
		return withTypes(v1.IngressPath{})
	}
	var paths []v1.IngressPath
	for _, path := range live.Spec.Rules[0].HTTP.Paths {
		paths = append(paths, v1.IngressPath{Path: path.Path, PathType: ptr.Deref(path.PathType, "")})
	}
	return withTypes(slices.Compact(paths)...)
}

func withTypes(paths ...v1.IngressPath) ingressPaths {
	typed := slices.Clone(paths)
	for i := range typed {
		typed[i].PathType = cmp.Or(typed[i].PathType, networkingv1.PathTypeImplementationSpecific)
	}
	return typed
}

// hasEmpty reports whether Skipper makes a route of them that has no predicate for the path.
func (p ingressPaths) hasEmpty() bool {
	return slices.Contains(p, v1.IngressPath{PathType: networkingv1.PathTypeImplementationSpecific})
}

// same ignores the order, as Skipper does.
func (p ingressPaths) same(other ingressPaths) bool {
	isMissing := func(path v1.IngressPath) bool { return !slices.Contains(other, path) }
	return len(p) == len(other) && !slices.ContainsFunc(p, isMissing)
}

// checkPaths refuses paths that the API server would take, and of which some would get no route.
func checkPaths(block *v1.Ingress) error {
	if block == nil {
		return nil
	}
	if block.Path != "" && len(block.Paths) > 0 {
		return errors.New("spec.ingress has both path and paths: move path into paths")
	}
	for i, path := range block.Paths {
		for j, earlier := range block.Paths[:i] {
			if sameInRouteID(path.Path, earlier.Path) {
				return fmt.Errorf("spec.ingress.paths[%d] is %.80q and paths[%d] is %.80q, to which Skipper gives one route id, "+
					"so it would serve only one: remove either, or use spec.routegroup", i, path.Path, j, earlier.Path)
			}
		}
	}
	return nil
}

// sameInRouteID compares two paths as they stand in Skipper's ids, which leave out the type.
func sameInRouteID(a, b string) bool {
	for a != "" && b != "" {
		first, firstSize := utf8.DecodeRuneInString(a)
		second, secondSize := utf8.DecodeRuneInString(b)
		if idRune(first) != idRune(second) {
			return false
		}
		a, b = a[firstSize:], b[secondSize:]
	}
	return a == b
}

func idRune(r rune) rune {
	if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return r
	}
	return '_'
}
