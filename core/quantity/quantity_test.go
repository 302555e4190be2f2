package quantity_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stackshift-io/stackshift/controller/testing/timebound"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/quantity"
)

const costly = `" 1e-999999999"`

var (
	quantityType = reflect.TypeFor[resource.Quantity]()
	podType      = reflect.TypeFor[corev1.PodSpec]()
)

func TestTheLimitsHoldForEverySpelling(t *testing.T) {
	const exponent, digits = "exponent", "digits"
	for text, want := range map[string]string{
		`"64Mi"`: "", `"129e6"`: "", `"1e-999"`: "", `"1E+999"`: "", `"1e0003"`: "", `0.5`: "", `null`: "",
		`"1e99999999999999999999"`:                            "", // The parser itself refuses this at once.
		`"` + strings.Repeat("1", quantity.MaxDigits) + `"`:   "",
		`"` + strings.Repeat("1", quantity.MaxDigits+1) + `"`: digits,
		`"0.` + strings.Repeat("0", 1<<20) + `1Ki"`:           digits,
		`"1e1000"`: exponent, `"1e-1000"`: exponent, `"-.5E+999999999"`: exponent, `"e999999999"`: exponent,
		`"1e4294967296"`: exponent, `1e-999999999`: exponent, costly: exponent,
		"\"\u20031e-999999999\u00a0\"": exponent,
	} {
		err := quantity.Check([]byte(text), quantityType)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

// The guard passes over what looks like a part of a UID, and leaves it to the parser.
func TestTheParserRefusesANumberBesideAHexLetter(t *testing.T) {
	for _, letter := range "abcdf" {
		for _, format := range []string{`"%c1e-999999999"`, `"1e-999999999%c"`} {
			text := fmt.Appendf(nil, format, letter)
			if err := quantity.Check(text, quantityType); err != nil {
				t.Errorf("%s: %v", text, err)
			}
			if err := json.Unmarshal(text, new(resource.Quantity)); err == nil {
				t.Errorf("%s is parsed", text)
			}
		}
	}
}

func TestOnlyWhatADecoderWouldParseIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"overhead": {"cpu": X}}`:                                  "overhead.cpu",
		`{"containers": [{}, {"resources": {"limits": {"a": X}}}]}`: "containers[1].resources.limits.a",
		`{"overhead": {"cpu": X, "cpu": "1"}}`:                      "overhead.cpu",
		`{"overhead": {"cpu": X}, "overhead": null}`:                "overhead.cpu",
		`{"OverHead": {"cpu": X}}`:                                  "OverHead.cpu",
		`{"\u006fverhead": {"cpu": X}}`:                             "overhead.cpu",
		`{"containers": 7, "volumes": {}, "overhead": {"cpu": X}}`:  "overhead.cpu",
		`{"nodeSelector": {"limits": X}}`:                           "",
		`{"containers": [{"image": X, "args": [X]}]}`:               "",
		`{"unknown": {"limits": {"cpu": X}}}`:                       "",
		`{"overhead": {"cpu": X}`:                                   "",
	} {
		err := quantity.Check([]byte(strings.ReplaceAll(text, "X", costly)), podType)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), " in "+want+" ") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// planted returns a document for each quantity that a type holds, with a costly value in that place.
func planted(t reflect.Type) (documents []string) {
	within := func(format string, inner reflect.Type) {
		for _, document := range planted(inner) {
			documents = append(documents, fmt.Sprintf(format, document))
		}
	}
	switch kind := t.Kind(); {
	case t == quantityType:
		return []string{costly}
	case kind == reflect.Pointer:
		within("%s", t.Elem())
	case kind == reflect.Slice:
		within("[%s]", t.Elem())
	case kind == reflect.Map:
		within(`{"key":%s}`, t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" {
				within(`{"`+name+`":%s}`, field.Type)
			} else if field.Anonymous {
				within("%s", field.Type)
			}
		}
	}
	return documents
}

func TestEveryQuantityOfEveryKindIsGuarded(t *testing.T) {
	places := 0
	for _, info := range builtin.Kinds().All() {
		kind := reflect.TypeOf(info.New())
		for _, document := range planted(kind) {
			places++
			if quantity.Check([]byte(document), kind) == nil {
				t.Errorf("%s %s passes", info.Kind, document)
			}
		}
	}
	if places < 100 {
		t.Errorf("only %d quantities were found", places)
	}
}

func FuzzWhatPassesIsQuickToParseAndCompare(f *testing.F) {
	for _, seed := range []string{`"1e-999"`, `"0e999"`, `"1.5Gi"`, costly, `1e999999999`, `"1","a":"1e-99999999"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		defer timebound.Watch(t)()
		raw := []byte(`{"overhead":{"a":` + value + `}}`)
		var pod corev1.PodSpec
		if quantity.Check(raw, podType) != nil || json.Unmarshal(raw, &pod) != nil {
			return
		}
		for _, amount := range pod.Overhead {
			_, _ = amount.String(), amount.Cmp(resource.MustParse("1m"))
		}
	})
}
