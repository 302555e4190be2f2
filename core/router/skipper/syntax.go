package skipper

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Skipper drops a whole Ingress or RouteGroup for one syntax error, and tells nobody. So no such text is written.

// These limits are the API server's own, for all annotations of an object and for a request. Nothing longer can serve.
const (
	maxAnnotationBytes = 256 << 10
	maxGroupBytes      = 3 << 20
)

// eskipAnnotations returns the annotations of an Ingress that hold Skipper's route language.
func eskipAnnotations() [4]string {
	return [...]string{annotationPredicate, annotationFilter, annotationRateLimit, annotationRoutes}
}

// checkSyntax refuses blocks with a filter, predicate or route that Skipper cannot parse.
func checkSyntax(routing *v1.Routing) error {
	return cmp.Or(checkAnnotations(blockAnnotations(routing, KindIngress), everyKey), checkGroup(routing.RouteGroup))
}

func everyKey(string) bool { return true }

// checkAnnotations parses those of an Ingress's annotations whose keys count.
func checkAnnotations(annotations map[string]string, counts func(key string) bool) error {
	for _, key := range eskipAnnotations() {
		text := annotations[key]
		if text == "" || !counts(key) {
			continue
		}
		if err := checkAnnotation(key, text); err != nil {
			return fmt.Errorf("spec.ingress.metadata.annotations[%q] %w", key, err)
		}
	}
	return nil
}

func checkAnnotation(key, text string) error {
	if len(text) > maxAnnotationBytes {
		return fmt.Errorf("has %d bytes, and the limit is %d: shorten it", len(text), maxAnnotationBytes)
	}
	parse := parseFilters
	switch key {
	case annotationPredicate:
		parse = parsePredicates
	case annotationRoutes:
		parse = parseRoutes
	}
	_, err := parse(text)
	return asSyntaxError(err)
}

func asSyntaxError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("has a syntax error, as %w: correct it", err)
}

func checkGroup(block *v1.RouteGroup) error {
	if block == nil {
		return nil
	}
	if size := eskipBytes(block); size > maxGroupBytes {
		return fmt.Errorf("spec.routegroup.routes has %d bytes of filters and predicates, and the limit is %d: "+
			"shorten them", size, maxGroupBytes)
	}
	for i := range block.Routes {
		route := &block.Routes[i]
		err := cmp.Or(
			checkItems("predicate", route.Predicates, parsePredicates),
			checkItems("filter", route.Filters, parseFilters),
		)
		if err != nil {
			return fmt.Errorf("spec.routegroup.routes[%d].%w", i, err)
		}
	}
	return nil
}

func eskipBytes(block *v1.RouteGroup) int {
	size := 0
	for i := range block.Routes {
		for _, items := range [...][]string{block.Routes[i].Predicates, block.Routes[i].Filters} {
			for _, item := range items {
				size += len(item)
			}
		}
	}
	return size
}

// checkItems parses a route's filters or predicates, of which Skipper wants one in each item.
func checkItems(noun string, items []string, parse func(string) (int, error)) error {
	for i, item := range items {
		count, err := parse(item)
		switch {
		case err != nil:
			return fmt.Errorf("%ss[%d] %w", noun, i, asSyntaxError(err))
		case count != 1:
			return fmt.Errorf("%[1]ss[%[2]d] has %[3]d %[1]ss, and Skipper wants one: give each %[1]s an item of its own",
				noun, i, count)
		}
	}
	return nil
}

// checkStackSyntax refuses a Stack for a syntax error that has, or would get, any effect.
//
// The Stack's weight is carried with the StackSet's text in central mode, and for a synchronised annotation. An error
// there has cost the Stack only its preview, and it serves well. So it counts only if it is about to break a preview.
func checkStackSyntax(c *model.Container, s *model.Stack) error {
	routing := s.Routing()
	err := checkSyntax(routing)
	switch {
	case err == nil || previewOutdated(s):
		return err
	case modeOf(c) == modeCentral:
		return nil
	}
	frozen := func(key string) bool { return !slices.Contains(syncedKeys(c), key) }
	return cmp.Or(checkAnnotations(blockAnnotations(routing, KindIngress), frozen), checkGroup(routing.RouteGroup))
}

func previewOutdated(s *model.Stack) bool {
	for _, kind := range routeKinds() {
		if live := findRoute(s.Owned, kind, s.Name); live != nil && !change.Current(live, s) {
			return true
		}
	}
	return false
}

// checkSynced refuses the annotations that every segment takes from the StackSet, if Skipper cannot parse them.
func checkSynced(c *model.Container) error {
	synced := func(key string) bool { return slices.Contains(syncedKeys(c), key) }
	return checkAnnotations(blockAnnotations(&c.StackSet.Spec.Routing, KindIngress), synced)
}

// reportSyntax stalls a StackSet for a syntax error, unless the refusal of its new Stack says so already.
func reportSyntax(b *change.Builder, c *model.Container) {
	err := checkSyntax(&c.StackSet.Spec.Routing)
	if err == nil {
		return
	}
	_, exists := c.StackIndex(c.CurrentStack)
	if exists || c.StackSet.Status.ObservedStackVersion == c.CurrentVersion() {
		b.Stall(c.StackSet, v1.ReasonInvalidSpec, change.EventFailedManageStackSet, "%v", err)
	}
}
