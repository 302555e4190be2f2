package skipper

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// parser recognises eskip, Skipper's route language, and knows no filter or predicate by name:
//
//	routes     = route | [name ":" route] {";" [name ":" route]}
//	route      = predicates "->" {call "->"} backend
//	predicates = (call | "*") {"&&" (call | "*")}
//	filters    = call {"->" call}
//	call       = name "(" [argument] {"," argument} ")"
//	backend    = string | special | "<" [name ","] string {"," string} ">"
//
// Skipper's own parser would link a Redis client and a tracer into the controller, and would refuse what only
// a later Skipper knows. A test in e2e holds this one to it. Every pass parses every Stack's blocks, so the
// parser reads a text once, without recursion, and allocates nothing unless it fails or is asked to keep something.
type parser struct {
	scanner
	// err is the first fault. From then on the present token is the end, which stops every loop.
	err error
	// calls counts the filters and predicates so far.
	calls int
	// keeps asks for kept, which has the predicates of each route.
	keeps bool
	kept  [][]call
}

// call is a filter or a predicate.
type call struct {
	name string
	// first and second are those arguments as they are written, or empty.
	first, second string
}

// parseFilters returns the number of filters in a chain, which may be empty.
func parseFilters(text string) (int, error) {
	p := newTrimmedParser(text)
	for more := p.kind != tokenEnd; more; more = p.accept(tokenArrow) {
		p.call("a filter")
	}
	p.expect(tokenEnd, `"->" or the end`)
	return p.calls, p.err
}

// parsePredicates returns the number of predicates in an expression, which may be empty. A "*" does not count.
func parsePredicates(text string) (int, error) {
	p := newTrimmedParser(text)
	if p.kind != tokenEnd {
		p.predicates()
	}
	p.expect(tokenEnd, `"&&" or the end`)
	return p.calls, p.err
}

// parseRoutes returns the number of filters and predicates in a list of routes.
func parseRoutes(text string) (int, error) {
	p := parser{scanner: scanner{text: text}}
	p.routes()
	return p.calls, p.err
}

// predicatesIn returns the predicates of an expression, as far as it parses.
func predicatesIn(text string) []call {
	p := newTrimmedParser(text)
	p.keeps = true
	p.predicates()
	return p.kept[0]
}

// predicatesOfRoutes returns the predicates of each route in a list, as far as that parses.
func predicatesOfRoutes(text string) [][]call {
	p := parser{scanner: scanner{text: text}, keeps: true}
	p.routes()
	return p.kept
}

// newTrimmedParser skips white space of any script at both ends, as Skipper does for all but a list of routes.
func newTrimmedParser(text string) parser {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	p := parser{scanner: scanner{text: text, end: len(text) - len(strings.TrimSpace(text))}}
	p.advance()
	return p
}

func (p *parser) routes() {
	p.advance()
	unnamed := p.isMark('*') || p.kind == tokenName && !strings.HasPrefix(skipBlanks(p.text[p.end:]), ":")
	if unnamed {
		p.route()
		p.expect(tokenEnd, `the end, as the route has no name`)
		return
	}
	for more := true; more; more = p.acceptMark(';') {
		if p.accept(tokenName) {
			p.expectMark(':', `":"`)
			p.route()
		}
	}
	p.expect(tokenEnd, `";" and a named route, or the end`)
}

func (p *parser) route() {
	p.predicates()
	p.expect(tokenArrow, `"&&" or "->"`)
	for p.kind == tokenName {
		p.call("a filter")
		p.expect(tokenArrow, `"->"`)
	}
	if p.accept(tokenString) || p.accept(tokenBackend) {
		return
	}
	p.expectMark('<', "a filter or a backend")
	if p.accept(tokenName) {
		p.expectMark(',', `","`)
	}
	for more := true; more; more = p.acceptMark(',') {
		p.expect(tokenString, "an address in quotes")
	}
	p.expectMark('>', `"," or ">"`)
}

func (p *parser) predicates() {
	var all []call
	for more := true; more; more = p.accept(tokenAnd) {
		if p.acceptMark('*') {
			continue
		}
		predicate := p.call("a predicate")
		if p.keeps && p.err == nil {
			all = append(all, predicate)
		}
	}
	if p.keeps {
		p.kept = append(p.kept, all)
	}
}

func (p *parser) call(what string) call {
	p.calls++
	parsed := call{name: p.token()}
	p.expect(tokenName, what)
	p.expectMark('(', `"("`)
	if !p.isMark(',') && !p.isMark(')') {
		parsed.first = p.argument()
	}
	for p.acceptMark(',') {
		argument := p.argument()
		if parsed.second == "" {
			parsed.second = argument
		}
	}
	p.expectMark(')', `"," or ")"`)
	return parsed
}

func (p *parser) argument() string {
	text := p.token()
	if !p.accept(tokenString) && !p.accept(tokenNumber) {
		p.expect(tokenPattern, "a number, a string in double quotes or a /pattern/")
	}
	return text
}

func (p *parser) isMark(mark byte) bool { return p.kind == tokenMark && p.text[p.start] == mark }

func (p *parser) accept(kind tokenKind) bool {
	if p.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) acceptMark(mark byte) bool { return p.isMark(mark) && p.accept(tokenMark) }

func (p *parser) expect(kind tokenKind, what string) {
	if !p.accept(kind) {
		p.fail(what)
	}
}

func (p *parser) expectMark(mark byte, what string) {
	if !p.acceptMark(mark) {
		p.fail(what)
	}
}

// fail gives a position and quotes nothing, as a filter's arguments may be credentials.
func (p *parser) fail(expected string) {
	if p.err != nil {
		return
	}
	position := utf8.RuneCountInString(p.text[:p.start]) + 1
	switch {
	case p.kind == tokenEnd:
		p.err = fmt.Errorf("it ends where Skipper expects %s", expected)
	case p.kind == tokenInvalid && strings.ContainsAny(p.text[p.start:p.start+1], "\"`/"):
		p.err = fmt.Errorf("the string or pattern at character %d is not closed", position)
	default:
		p.err = fmt.Errorf("at character %d Skipper expects %s", position, expected)
	}
	p.kind, p.start, p.end = tokenEnd, len(p.text), len(p.text)
}

// joinExpressions puts the user's filters or predicates after the controller's. Text that
// Skipper takes by itself, such as a lone comment, must not become a syntax error by that.
func joinExpressions(ours, joint, own string) string {
	trimmed := strings.TrimSpace(own)
	if skipBlanks(trimmed) == "" {
		return ours
	}
	if trimmed != strings.Trim(own, asciiSpace) {
		own = trimmed
	}
	return ours + joint + own
}
