package measure

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stackshift-io/stackshift/core/analysis/webrule"
)

const errOutside = failure("the path leaves the endpoint's own")

// resolve appends an escaped path, which may end in a query, to the endpoint's. It is never parsed as a URL, so it cannot name a host.
func (e *Endpoint) resolve(relative string) (*url.URL, error) {
	target := *e.base
	path, query, _ := strings.Cut(relative, "?")
	target.RawQuery = strings.NewReplacer(" ", "%20", "#", "%23").Replace(query)
	if path == "" {
		return &target, nil
	}
	target.RawPath = e.prefix() + strings.TrimLeft(unescapedByte.ReplaceAllStringFunc(path, url.PathEscape), "/")
	var err error
	if target.Path, err = url.PathUnescape(target.RawPath); err != nil || !utf8.ValidString(target.Path) {
		return nil, failure("the path has a bad escape: write % as %25")
	}
	return &target, nil
}

// prefix is the endpoint's escaped path, with a slash at its end.
func (e *Endpoint) prefix() string { return strings.TrimRight(e.base.EscapedPath(), "/") + "/" }

// contains reports whether a URL, as it will be sent, is at or below the endpoint's.
func (e *Endpoint) contains(target *url.URL) bool {
	path := target.EscapedPath()
	return target.Scheme == e.base.Scheme && target.Host == e.base.Host && target.User == nil && target.Opaque == "" &&
		strings.HasPrefix(path+"/", e.prefix()) && !webrule.Climbs(path)
}

// With one of these in RawPath, net/url would escape the decoded path afresh, and so turn %2F into a slash.
var unescapedByte = regexp.MustCompile(`[^-\w.~!$&'()*+,;=:@/%]`)

// reserves reports whether a header is not a template's to set.
func (e *Endpoint) reserves(header string) bool {
	return webrule.Reserved(header) || webrule.Matches(header, slices.Collect(maps.Keys(e.config.Headers))...)
}
