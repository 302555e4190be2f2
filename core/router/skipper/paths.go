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

// ingressPaths is the paths of an Ingress block, whichever of its two fields has them.
type ingressPaths struct {
	list []v1.IngressPath
	// only is the one path if there is no list. That spares most Ingresses an allocation on each pass.
	only string
}

func pathsOf(block *v1.Ingress) ingressPaths {
	return ingressPaths{list: block.Paths, only: block.Path}
}

// livePaths returns the paths of an Ingress's first rule, each once.
func livePaths(live *networkingv1.Ingress) ingressPaths {
	var paths []v1.IngressPath
	if firstPath(live) != nil {
		for _, path := range live.Spec.Rules[0].HTTP.Paths {
			paths = append(paths, v1.IngressPath{Path: path.Path, PathType: ptr.Deref(path.PathType, "")})
		}
	}
	return ingressPaths{list: slices.Compact(paths)}
}

func (p ingressPaths) count() int { return max(len(p.list), 1) }

// at returns a path with its type, which is never empty.
func (p ingressPaths) at(i int) v1.IngressPath {
	path := v1.IngressPath{Path: p.only}
	if len(p.list) > 0 {
		path = p.list[i]
	}
	path.PathType = cmp.Or(path.PathType, networkingv1.PathTypeImplementationSpecific)
	return path
}

func (p ingressPaths) has(path v1.IngressPath) bool {
	for i := range p.count() {
		if p.at(i) == path {
			return true
		}
	}
	return false
}

// hasEmpty reports whether Skipper makes a route of them that has no predicate for the path.
func (p ingressPaths) hasEmpty() bool {
	return p.has(v1.IngressPath{PathType: networkingv1.PathTypeImplementationSpecific})
}

// same ignores the order, as Skipper does.
func (p ingressPaths) same(other ingressPaths) bool {
	for i := range p.count() {
		if !other.has(p.at(i)) {
			return false
		}
	}
	return p.count() == other.count()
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
