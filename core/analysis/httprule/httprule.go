// Package httprule holds the rules that keep a template's HTTP request within its endpoint. A provider checks
// a template against them before anything starts, and the controller checks each request again before it is sent.
package httprule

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
	segments := strings.FieldsFunc(path, mayEndSegment)
	return slices.ContainsFunc(segments, func(segment string) bool { return strings.TrimSpace(segment) == ".." })
}

func mayEndSegment(char rune) bool {
	return strings.ContainsRune(`/\;?#`, char) || unicode.IsControl(char)
}

// Framing reports whether a header is the transport's to set.
func Framing(header string) bool {
	return Matches(header,
		"host", "connection", "keep-alive", "upgrade", "te", "trailer",
		"transfer-encoding", "content-length", "accept-encoding", "expect", "proxy-",
	)
}

// Reserved reports whether a header is not a template's to set: it frames the request,
// or tells a server or its proxy who asks, or for what other than the request line says.
func Reserved(header string) bool {
	return Framing(header) || Matches(header,
		"authorization", "cookie", "x-api-key", "x-auth-", "x-remote-", "impersonate-", "x-scope-orgid",
		"forwarded", "x-forwarded-", "x-real-ip", "x-host", "x-original-", "x-rewrite-url", "x-envoy-",
		"x-http-method", "x-http-method-override", "x-method-override",
	)
}

// Matches compares a header with names, or with prefixes that end in -. It takes _ for -, as CGI and its heirs do.
func Matches(header string, patterns ...string) bool {
	header = canonical(header)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = canonical(pattern)
		return header == pattern || strings.HasSuffix(pattern, "-") && strings.HasPrefix(header, pattern)
	})
}

func canonical(header string) string { return strings.ReplaceAll(strings.ToLower(header), "_", "-") }
