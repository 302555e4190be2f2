package skipper

import "strings"

// tokenKind is a kind of word in eskip, Skipper's route language.
type tokenKind int

const (
	// tokenInvalid is text that begins no token, or a string or pattern that does not end.
	tokenInvalid tokenKind = iota
	tokenEnd
	tokenName
	tokenNumber
	tokenString
	tokenPattern
	// tokenBackend is one of specialBackends.
	tokenBackend
	tokenAnd
	tokenArrow
	// tokenMark is a single character of punctuation.
	tokenMark
)

const asciiSpace = " \t\n\v\f\r"

func specialBackends() [4]string {
	return [...]string{"<shunt>", "<loopback>", "<dynamic>", "<forward>"}
}

// scanner splits a text into tokens. Its present token is text[start:end].
type scanner struct {
	text       string
	kind       tokenKind
	start, end int
}

func (s *scanner) token() string { return s.text[s.start:s.end] }

func (s *scanner) advance() {
	s.start = len(s.text) - len(skipBlanks(s.text[s.end:]))
	kind, length := firstToken(s.text[s.start:])
	s.kind, s.end = kind, s.start+length
}

// skipBlanks cuts white space and comments off the front of a text.
func skipBlanks(text string) string {
	for text != "" {
		switch c := text[0]; {
		case c == ' ' || c >= '\t' && c <= '\r' || c == 0x85 || c == 0xA0:
			text = text[1:]
		case strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
		default:
			return text
		}
	}
	return text
}

func firstToken(text string) (kind tokenKind, length int) {
	if text == "" {
		return tokenEnd, 0
	}
	switch text[0] {
	case '(', ')', ',', ':', ';', '*', '>':
		return tokenMark, 1
	case '"', '`':
		return stringToken(text)
	case '/':
		return patternToken(text)
	case '<':
		return angleToken(text)
	}
	switch {
	case isLetter(text[0]):
		return tokenName, nameLength(text)
	case strings.HasPrefix(text, "&&"):
		return tokenAnd, 2
	case strings.HasPrefix(text, "->"):
		return tokenArrow, 2
	}
	return numberToken(text)
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func nameLength(text string) int {
	end := 1
	for end < len(text) && (isLetter(text[end]) || isDigit(text[end])) {
		end++
	}
	return end
}

func stringToken(text string) (tokenKind, int) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return tokenString, i + 1
		case '\\':
			i++
		}
	}
	return tokenInvalid, 0
}

// patternToken takes a slash between square brackets for a part of the pattern.
func patternToken(text string) (tokenKind, int) {
	inClass := false
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = text[i] == '['
		case '/':
			if !inClass {
				return tokenPattern, i + 1
			}
		}
	}
	return tokenInvalid, 0
}

func angleToken(text string) (tokenKind, int) {
	for _, backend := range specialBackends() {
		if strings.HasPrefix(text, backend) {
			return tokenBackend, len(backend)
		}
	}
	return tokenMark, 1
}

// numberToken takes a decimal that ends in a digit, and has no exponent.
func numberToken(text string) (tokenKind, int) {
	const digits = "0123456789"
	rest := strings.TrimLeft(strings.TrimPrefix(text, "-"), digits)
	rest = strings.TrimLeft(strings.TrimPrefix(rest, "."), digits)
	length := len(text) - len(rest)
	if length == 0 || !isDigit(text[length-1]) {
		return tokenInvalid, 0
	}
	return tokenNumber, length
}
