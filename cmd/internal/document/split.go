package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	syntax "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// split cuts a text into documents. It tries JSON first and then YAML, as a text that begins like JSON may be YAML in
// flow style. If both fail, it returns the error of the format that the text looks like.
func split(file, text string) ([]Document, error) {
	documents, jsonErr := splitJSON(file, text)
	if jsonErr == nil {
		return flatten(documents)
	}
	documents, yamlErr := splitYAML(file, text)
	if yamlErr == nil {
		return flatten(documents)
	}
	if strings.HasPrefix(strings.TrimSpace(text), "{") && !marker.MatchString(text) {
		return nil, jsonErr
	}
	return nil, yamlErr
}

func splitJSON(file, text string) ([]Document, error) {
	var documents []Document
	decoder := json.NewDecoder(strings.NewReader(text))
	line := 1
	previousStart := 0
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, jsonError(file, text, int(decoder.InputOffset()), err)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line += strings.Count(text[previousStart:start], "\n")
		previousStart = start
		// A few escapes of JSON are not valid YAML. Such a document has no tree, so its errors all name its first line.
		root, _ := parseNode(string(raw))
		documents = append(documents, Document{File: file, Line: line, JSON: raw, root: root, linesBefore: line - 1})
	}
}

// jsonError finds the line of the error in the value that begins at an offset. It parses that value again by itself,
// because the offset in a streaming decoder's error does not count the space between values.
func jsonError(file, text string, offset int, err error) error {
	var raw json.RawMessage
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text[offset:]), &raw)); ok {
		offset += int(max(syntaxErr.Offset-1, 0))
	}
	return &Error{File: file, Line: 1 + strings.Count(text[:offset], "\n"), Message: "this is not JSON: " + err.Error()}
}

var (
	marker    = regexp.MustCompile(`(?m)^---([ \t]|$)`)
	preamble  = regexp.MustCompile(`\A(\s*[#%].*\n)*\s*\z`)
	errorLine = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)
	// quotesValue matches the start of the errors that go on to repeat a value, which may be a secret.
	quotesValue = regexp.MustCompile(`^(unknown anchor|invalid map key|unsupported map key|cannot decode)`)
)

// splitYAML parses each document twice. The values come from the parser that kubectl uses, so that both tools read a
// file alike. That parser keeps no positions, so the lines come from a second one.
func splitYAML(file, text string) ([]Document, error) {
	var documents []Document
	var start, linesBefore int
	for _, next := range append(marker.FindAllStringIndex(text, -1), []int{len(text)}) {
		part := text[start:next[0]]
		if start == 0 && preamble.MatchString(part) {
			start = next[0]
			linesBefore = strings.Count(part, "\n")
			continue
		}
		root, err := parseNode(part)
		var raw []byte
		if err == nil {
			raw, err = yaml.YAMLToJSON([]byte(part))
		}
		if err != nil {
			return nil, yamlError(file, part, linesBefore, err)
		}
		if root != nil {
			documents = append(documents, Document{
				File: file, Line: linesBefore + root.Line, JSON: raw, root: root, linesBefore: linesBefore,
			})
		}
		start = next[0]
		linesBefore += strings.Count(part, "\n")
	}
	return documents, nil
}

// parseNode returns the tree of a text with one document, or nil if it has none.
func parseNode(text string) (*syntax.Node, error) {
	var first, second syntax.Node
	decoder := syntax.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// The parser would otherwise stop at the end of the first value, and drop the rest.
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("line %d: more follows the value that begins here: "+
			"check the indentation, and put --- between documents", first.Content[0].Line)
	}
	return first.Content[0], nil
}

// yamlError gives the parser's error its line in the file, and adds the likely cause, which the parser does not name.
func yamlError(file, text string, linesBefore int, err error) error {
	prefix := errorLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(prefix[1])
	reason := err.Error()[len(prefix[0]):]
	beforeSpace, _, hasNoBreakSpace := strings.Cut(text, "\u00A0")
	switch {
	case quotesValue.MatchString(reason):
		reason = quotesValue.FindString(reason) +
			": quote a value that begins with *, ! or {, and render templates first"
	case hasNoBreakSpace:
		spaceLine := linesBefore + 1 + strings.Count(beforeSpace, "\n")
		reason += fmt.Sprintf(": line %d has a no-break space, so try a plain one", spaceLine)
	case strings.Contains("\n"+text, "\n```"):
		reason += ": remove the ``` lines of Markdown"
	case strings.Contains(reason, "cannot start any token"):
		reason += ": indent with spaces, not tabs, and quote a value that begins with a sign"
	}
	return &Error{File: file, Line: linesBefore + max(line, 1), Message: "this is not YAML: " + reason}
}

// flatten drops empty documents, and puts the items of each Kubernetes List in its place.
func flatten(documents []Document) ([]Document, error) {
	var flat []Document
	for _, d := range documents {
		if string(d.JSON) == "null" {
			continue
		}
		items, isList := d.items()
		if !isList {
			flat = append(flat, d)
			continue
		}
		if err := errors.Join(d.repeated(d.root, "")...); err != nil {
			return nil, err
		}
		items, err := flatten(items)
		if err != nil {
			return nil, err
		}
		flat = append(flat, items...)
	}
	return flat, nil
}

func (d Document) items() (items []Document, isList bool) {
	var list struct {
		Items json.RawMessage `json:"items"`
	}
	var raws []json.RawMessage
	kind := d.Type()
	if !strings.HasSuffix(kind.Kind, "List") {
		return nil, false
	}
	if json.Unmarshal(d.JSON, &list) != nil || json.Unmarshal(list.Items, &raws) != nil {
		return nil, false
	}
	_, nodes := field(d.root, "items")
	for i, raw := range raws {
		item := Document{File: d.File, JSON: raw, root: element(nodes, i), linesBefore: d.linesBefore}
		item.Line = d.lineOf(item.root)
		// The API server leaves the type out of the items of a list of one kind.
		item.listed.APIVersion = kind.APIVersion
		item.listed.Kind = strings.TrimSuffix(kind.Kind, "List")
		items = append(items, item)
	}
	return items, true
}
