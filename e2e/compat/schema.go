package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// object is decoded JSON. Schemas are left untyped, so that a keyword which is new to this package is compared too.
type object = map[string]any

// sameAs stands between a field and an earlier one whose whole schema it repeats. Without it,
// the pod templates would make the file of fields ten times as long.
const sameAs = " = "

// fieldLister writes schemas as lines: a field's path, and then its own keywords as JSON.
type fieldLister struct {
	lines []string
	// firstPath is where each schema with nested fields was first seen, by its JSON.
	firstPath map[string]string
}

func (l *fieldLister) add(path string, schema object) {
	dropDescriptions(schema)
	nested := nestedFields(schema)
	if len(nested) > 0 {
		whole := encode(schema)
		if first, seen := l.firstPath[whole]; seen {
			l.lines = append(l.lines, path+sameAs+first)
			return
		}
		l.firstPath[whole] = path
	}
	own := maps.Clone(schema)
	delete(own, "properties")
	delete(own, "items")
	if _, isMap := nested["{}"]; isMap {
		delete(own, "additionalProperties")
	}
	l.lines = append(l.lines, path+" "+encode(own))
	for _, suffix := range slices.Sorted(maps.Keys(nested)) {
		l.add(path+suffix, nested[suffix])
	}
}

// nestedFields returns the schemas within one, by what each adds to the path.
func nestedFields(schema object) map[string]object {
	nested := map[string]object{}
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		nested["."+name], _ = property.(object)
	}
	if items, ok := schema["items"].(object); ok {
		nested["[]"] = items
	}
	if values, ok := schema["additionalProperties"].(object); ok {
		nested["{}"] = values
	}
	return nested
}

func dropDescriptions(schema object) {
	delete(schema, "description")
	for _, field := range nestedFields(schema) {
		dropDescriptions(field)
	}
}

func encode(decoded any) string {
	text, err := json.Marshal(decoded)
	if err != nil {
		panic(err) // What was decoded from JSON can be encoded.
	}
	return string(text)
}

// parseFields returns the keywords of every field in a fieldLister's lines, by path.
func parseFields(lines []string) (map[string]object, error) {
	fields := map[string]object{}
	for _, line := range lines {
		path, rest, _ := strings.Cut(line, " ")
		if first, repeats := strings.CutPrefix(" "+rest, sameAs); repeats {
			maps.Copy(fields, movedFields(fields, first, path))
			continue
		}
		var keywords object
		if err := json.Unmarshal([]byte(rest), &keywords); err != nil {
			return nil, fmt.Errorf("field %s: %w", path, err)
		}
		fields[path] = keywords
	}
	return fields, nil
}

// movedFields returns a field and all within it, under another path.
func movedFields(fields map[string]object, from, to string) map[string]object {
	moved := map[string]object{}
	for path, keywords := range fields {
		rest, found := strings.CutPrefix(path, from)
		if found && (rest == "" || strings.ContainsAny(rest[:1], ".[{")) {
			moved[to+rest] = keywords
		}
	}
	return moved
}

// narrowedFields says of each released field how today's schema would reject, prune or alter what it took.
func narrowedFields(releasedLines, todayLines []string) ([]string, error) {
	released, err := parseFields(releasedLines)
	if err != nil {
		return nil, err
	}
	today, err := parseFields(todayLines)
	if err != nil {
		return nil, err
	}
	var breaks []string
	for path, was := range released {
		is, exists := today[path]
		if !exists {
			breaks = append(breaks, path+" is gone")
			continue
		}
		is = withoutHarmlessRules(is, was, func(field string) bool { return released[path+"."+field] == nil })
		keywords := maps.Clone(was)
		maps.Copy(keywords, is)
		for keyword := range keywords {
			marksUnseen := keyword == "default" && was[keyword] == nil && isUnseenStatus(path, is[keyword])
			if !marksUnseen && !stillAccepts(keyword, was[keyword], is[keyword]) {
				breaks = append(breaks,
					fmt.Sprintf("%s: %s was %s, and is %s", path, keyword, encode(was[keyword]), encode(is[keyword])))
			}
		}
	}
	slices.Sort(breaks)
	return breaks, nil
}

// These match a CEL rule that holds wherever one field is absent, or present, and capture that field.
var (
	holdsWithout = regexp.MustCompile(`^!has\((?:self|oldSelf)\.(\w+)\) \|\| [^?]*$`)
	holdsWith    = regexp.MustCompile(`^has\(self\.(\w+)\) \|\| [^?]*$`)
)

// withoutHarmlessRules leaves out the rules that every released object keeps: those that can refuse only
// an object which has a new field, or which lacks one that the released keywords require.
func withoutHarmlessRules(keywords, released object, isNew func(field string) bool) object {
	const key = "x-kubernetes-validations"
	rules, has := keywords[key].([]any)
	if !has {
		return keywords
	}
	keywords = maps.Clone(keywords)
	keywords[key] = slices.DeleteFunc(slices.Clone(rules), func(item any) bool {
		validation, _ := item.(object)
		rule, _ := validation["rule"].(string)
		absent, present := holdsWithout.FindStringSubmatch(rule), holdsWith.FindStringSubmatch(rule)
		return absent != nil && isNew(absent[1]) || present != nil && containsAll(released["required"], []any{present[1]})
	})
	return keywords
}

// isUnseenStatus recognises the one default that a released field may gain. It stands in for a whole status that
// nobody has written yet, so it alters nothing that a user or a controller has stored.
func isUnseenStatus(path string, value any) bool {
	_, field, _ := strings.Cut(path, ".")
	return field == "status" && encode(value) == `{"observedGeneration":-1}`
}

// stillAccepts reports whether a keyword's value today takes all that the released one took. An absent value is nil.
func stillAccepts(keyword string, was, is any) bool {
	if reflect.DeepEqual(was, is) {
		return true
	}
	wasLimit, wasLimited := was.(float64)
	isLimit, _ := is.(float64)
	switch keyword {
	case "required", "x-kubernetes-validations":
		return containsAll(was, is)
	case "enum":
		return is == nil || was != nil && containsAll(is, was)
	case "maximum", "maxLength", "maxItems", "maxProperties":
		return is == nil || wasLimited && isLimit > wasLimit
	case "minimum", "minLength", "minItems", "minProperties":
		return is == nil || wasLimited && isLimit < wasLimit
	case "pattern":
		// A further alternative takes nothing from the earlier ones.
		wasText, hadOne := was.(string)
		isText, _ := is.(string)
		return is == nil || hadOne && strings.HasPrefix(isText, wasText+"|")
	default:
		return false
	}
}

func containsAll(list, wanted any) bool {
	have, _ := list.([]any)
	want, _ := wanted.([]any)
	for _, item := range want {
		if !slices.ContainsFunc(have, func(other any) bool { return reflect.DeepEqual(item, other) }) {
			return false
		}
	}
	return true
}
