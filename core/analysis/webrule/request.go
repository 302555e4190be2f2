// Package webrule holds the rules of a web metric that need no endpoint. A template is checked
// against them before anything starts, and each request again before it is sent.
package webrule

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var escapedByte = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// Climbs reports whether any server may see .. in a path. Each proxy on the way may decode it once more,
// some servers take \ for /, and some drop what follows a ; or trim a segment.
func Climbs(path string) bool {
	for escapedByte.MatchString(path) {
		path = escapedByte.ReplaceAllStringFunc(path, func(escape string) string {
			decoded, _ := url.PathUnescape(escape) // The pattern allows no bad one.
			return decoded
		})
	}
	parts := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`/\;?#`, r) || unicode.IsControl(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return strings.TrimSpace(part) == ".." })
}

// Framing reports whether a header is the transport's to set.
func Framing(header string) bool {
	return Matches(header, "host", "connection", "keep-alive", "upgrade", "te", "trailer", "transfer-encoding", "content-length", "accept-encoding", "expect", "proxy-")
}

// Reserved reports whether a header is not a template's to set: it frames the request,
// or tells a server or its proxy who asks, or for what other than the request line says.
func Reserved(header string) bool {
	return Framing(header) || Matches(header,
		"authorization", "cookie", "x-api-key", "x-auth-", "x-remote-", "impersonate-", "x-scope-orgid",
		"forwarded", "x-forwarded-", "x-real-ip", "x-host", "x-original-", "x-rewrite-url", "x-envoy-", "x-http-method", "x-http-method-override", "x-method-override",
	)
}

// Matches compares a header with names, or with prefixes that end in -. It takes _ for -, as CGI and its heirs do.
func Matches(header string, patterns ...string) bool {
	header = plain(header)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = plain(pattern)
		return header == pattern || strings.HasSuffix(pattern, "-") && strings.HasPrefix(header, pattern)
	})
}

func plain(header string) string { return strings.ReplaceAll(strings.ToLower(header), "_", "-") }
