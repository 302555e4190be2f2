package docs_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// schema is the part of a CRD's OpenAPI schema that the tables of fields show.
type schema struct {
	Type, Format, Description string
	IntOrString               bool `json:"x-kubernetes-int-or-string"`
	Enum                      []any

	Properties                  map[string]schema
	Required                    []string
	Items, AdditionalProperties *schema

	Minimum, Maximum, MinItems, MaxItems, MaxProperties, MaxLength *float64
}

func readSchema(t *testing.T, path string) schema {
	t.Helper()
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema schema }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, path)), &crd); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// item returns the schema of what a list or map holds, or else s itself.
func (s schema) item() schema {
	return *cmp.Or(s.Items, s.AdditionalProperties, &s)
}

func (s schema) requires(property string) bool {
	return slices.Contains(s.Required, property)
}

func (s schema) plainType() string {
	switch {
	case s.Enum != nil:
		var values []string
		for _, value := range s.Enum {
			values = append(values, "`"+value.(string)+"`")
		}
		return strings.Join(values, " or ")
	case s.IntOrString:
		return "integer or string"
	case s.Format == "date-time":
		return "time"
	default:
		return cmp.Or(s.Type, "object")
	}
}

// bounds returns the limits of a value in words, such as "0 to 100" or "up to 50 items".
func (s schema) bounds() []string {
	all := []string{
		span(s.Minimum, s.Maximum, ""),
		span(s.MinItems, cmp.Or(s.MaxItems, s.MaxProperties), " items"),
		span(nil, s.MaxLength, " characters"),
	}
	return slices.DeleteFunc(all, func(bound string) bool { return bound == "" })
}

func span(least, most *float64, unit string) string {
	number := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case least != nil && most != nil:
		return number(least) + " to " + number(most) + unit
	case least != nil:
		return number(least) + " or more" + unit
	case most != nil:
		return "up to " + number(most) + unit
	default:
		return ""
	}
}
