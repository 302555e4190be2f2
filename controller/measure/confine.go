package measure

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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
		strings.HasPrefix(path+"/", e.prefix()) && !climbs(path)
}

var (
	// With one of these in RawPath, net/url would escape the decoded path afresh, and so turn %2F into a slash.
	unescapedByte = regexp.MustCompile(`[^-\w.~!$&'()*+,;=:@/%]`)
	escapedByte   = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// climbs reports whether any server may see .. in a path. Each proxy on the way may decode it once more,
// some servers take \ for /, and some drop what follows a ; or trim a segment.
func climbs(path string) bool {
	for escapedByte.MatchString(path) {
		path = escapedByte.ReplaceAllStringFunc(path, func(escape string) string {
			decoded, _ := url.PathUnescape(escape) // The pattern allows no bad one.
			return decoded
		})
	}
	parts := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`/\;?#`, r) || unicode.IsControl(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return strings.TrimSpace(part) == ".." })
}

// These are names in lower case, or with a - at the end, prefixes.
var (
	// framingHeaders are the transport's to set.
	framingHeaders = []string{"host", "connection", "keep-alive", "upgrade", "te", "trailer", "transfer-encoding", "content-length", "accept-encoding", "expect", "proxy-"}
	// trustedHeaders tell a server or its proxy who asks, or for what other than the request line says.
	trustedHeaders = []string{
		"authorization", "cookie", "x-api-key", "x-auth-", "x-remote-", "impersonate-", "x-scope-orgid",
		"forwarded", "x-forwarded-", "x-real-ip", "x-host", "x-original-", "x-rewrite-url", "x-envoy-", "x-http-method", "x-http-method-override", "x-method-override",
	}
)

// matches takes _ for -, as CGI and its heirs do.
func matches(header string, patterns []string) bool {
	header = strings.ReplaceAll(strings.ToLower(header), "_", "-")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return header == pattern || strings.HasSuffix(pattern, "-") && strings.HasPrefix(header, pattern)
	})
}

// reserves reports whether a header is not a template's to set.
func (e *Endpoint) reserves(header string) bool {
	for own := range e.config.Headers {
		if matches(header, []string{strings.ReplaceAll(strings.ToLower(own), "_", "-")}) {
			return true
		}
	}
	return matches(header, framingHeaders) || matches(header, trustedHeaders)
}
