package router

import "strconv"

// SetCookie returns the value of the Set-Cookie header that pins a browser to a Stack.
// It has no Secure, as a browser would then drop the cookie over plain HTTP.
func (s Sticky) SetCookie(stack string) string {
	return s.Cookie + "=" + s.Value(stack) + "; Path=/; Max-Age=" + strconv.FormatInt(s.MaxAgeSeconds, 10) + "; HttpOnly"
}

// Subject is what a refusal calls the things that are asked for, in the plural.
// The Table asks for a match or mirror by itself first, so what is refused only beside a cookie is the cookie's fault.
func (m MatchAndMirror) Subject() string {
	if m.Sticky.On() {
		return "the cookies of spec.release.sticky"
	}
	return "match and mirror"
}

// WithoutSticky returns the match and the mirror alone.
func (m MatchAndMirror) WithoutSticky() MatchAndMirror {
	m.Sticky = Sticky{}
	return m
}
