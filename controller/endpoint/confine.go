package endpoint

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/analysis/httprule"
	"github.com/stackshift-io/stackshift/core/model"
)

// idempotencyKey is a header that the transport takes as leave to retry. Without values it is not sent.
const idempotencyKey = "Idempotency-Key"

// newRequest turns the description of a request into one for this endpoint, or refuses it. It does not rely on
// the checks of the provider, since the frozen template in an experiment's status may have been edited.
func (e *Endpoint) newRequest(ctx context.Context, described *model.HTTPRequest) (*http.Request, error) {
	methods := []string{"", http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut}
	if !slices.Contains(methods, described.Method) {
		return nil, model.SafeError("the method is not GET, HEAD, POST or PUT")
	}
	target, err := e.resolve(described.Path)
	if err != nil {
		return nil, err
	}
	body := strings.NewReader(described.Body)
	request, err := http.NewRequestWithContext(ctx, described.Method, target.String(), body)
	if err != nil {
		return nil, model.SafeError("the path has a control character: escape it")
	}

	if described.ContentType != "" {
		request.Header.Set("Content-Type", described.ContentType)
	}
	if described.Accept != "" {
		request.Header.Set("Accept", described.Accept)
	}
	if described.Idempotent {
		request.Header[idempotencyKey] = nil
	}
	for _, name := range slices.Sorted(maps.Keys(described.Headers)) {
		if err := e.checkTemplateHeader(name, described.Headers[name]); err != nil {
			return nil, err
		}
		request.Header.Set(name, described.Headers[name])
	}
	if err := e.checkForm(request.Header.Get("Content-Type"), described.Body); err != nil {
		return nil, err
	}
	return request, nil
}

// checkForm applies checkParameters to a body that is a form, whose fields many servers prefer to the URL's.
func (e *Endpoint) checkForm(contentType, body string) error {
	contentType = strings.ToLower(contentType)
	switch {
	case e.base.RawQuery == "":
	case strings.Contains(contentType, "multipart/"):
		return model.SafeError("an endpoint with fixed query parameters takes no multipart body: send a plain form")
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		return e.checkParameters(body)
	}
	return nil
}

// checkParameters refuses an encoded query that has one of the parameters in the endpoint's URL.
// Some servers also split at a semicolon, or ignore case, so this does both.
func (e *Endpoint) checkParameters(query string) error {
	fixed := slices.Collect(maps.Keys(e.base.Query()))
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		escaped, _, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(escaped)
		if err != nil {
			name = escaped
		}
		if slices.ContainsFunc(fixed, func(own string) bool { return strings.EqualFold(own, name) }) {
			return model.SafeErrorf("the parameter %.64q is fixed by the endpoint: remove it", name)
		}
	}
	return nil
}

func (e *Endpoint) checkTemplateHeader(name, value string) error {
	if !outbound.IsHeader(name, value) {
		return model.SafeErrorf("the header %.64q has a bad name, or a value that is not one line of text", name)
	}
	if httprule.Reserved(name) || httprule.Matches(name, e.config.ownHeaders()...) {
		return model.SafeErrorf("a template may not set the header %.64q", name)
	}
	return nil
}

// unescapedByte matches what has to be escaped in a path. With one of these in
// RawPath, net/url would escape the decoded path afresh, and so turn %2F into a slash.
var unescapedByte = regexp.MustCompile(`[^-\w.~!$&'()*+,;=:@/%]`)

// resolve appends an escaped path, which may end in a query, to the endpoint's.
// The path is never parsed as a URL, so it cannot name a host.
func (e *Endpoint) resolve(relative string) (*url.URL, error) {
	target := *e.base
	path, query, _ := strings.Cut(relative, "?")
	if err := e.checkParameters(query); err != nil {
		return nil, err
	}
	// The endpoint's parameters come first, so that a server which reads only so many does not miss them.
	parts := []string{e.base.Query().Encode(), strings.NewReplacer(" ", "%20", "#", "%23").Replace(query)}
	target.RawQuery = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "&")
	if path == "" {
		return &target, nil
	}
	escaped := unescapedByte.ReplaceAllStringFunc(path, url.PathEscape)
	target.RawPath = e.prefix() + strings.TrimLeft(escaped, "/")
	decoded, err := url.PathUnescape(target.RawPath)
	if err != nil || !utf8.ValidString(decoded) {
		return nil, model.SafeError("the path has a bad escape: write % as %25")
	}
	target.Path = decoded
	return &target, nil
}

// prefix is the endpoint's escaped path, with a slash at its end.
func (e *Endpoint) prefix() string { return strings.TrimRight(e.base.EscapedPath(), "/") + "/" }

// contains reports whether a URL, as it will be sent, is at or below the endpoint's.
func (e *Endpoint) contains(target *url.URL) bool {
	sameServer := target.Scheme == e.base.Scheme && target.Host == e.base.Host
	plain := target.User == nil && target.Opaque == ""
	path := target.EscapedPath()
	return sameServer && plain && strings.HasPrefix(path+"/", e.prefix()) && !httprule.Climbs(path)
}
