package skipper

import (
	"reflect"
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	"sigs.k8s.io/randfill"
)

// The comparisons are written out for speed. These tests fail when the library's types gain a field that they miss.
func TestTheComparisonsOfRouteGroupsMissNoField(t *testing.T) {
	t.Run("sameGroup", func(t *testing.T) {
		same := func(a, b rgv1.RouteGroupSpec) bool { return sameGroup(&a, &b) }
		// Admission sets the TLS, if anything does.
		wantEqual(t, "the fields that are ignored", ignoredFields(t, same), []string{"TLS"})
	})
	t.Run("sameBackend", func(t *testing.T) {
		wantEqual(t, "the fields that are ignored", ignoredFields(t, sameBackend), nil)
	})
	t.Run("sameRoute", func(t *testing.T) {
		wantEqual(t, "the fields that are ignored", ignoredFields(t, sameRoute), nil)
	})
}

// ignoredFields fills each field in turn in two ways, and returns those whose
// content a comparison does not notice. Lists get the same length both times.
func ignoredFields[T any](t *testing.T, same func(a, b T) bool) []string {
	t.Helper()
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1)
	var ignored []string
	for field := range reflect.TypeFor[T]().Fields() {
		var a, b T
		for reflect.DeepEqual(a, b) {
			filler.Fill(reflect.ValueOf(&a).Elem().FieldByIndex(field.Index).Addr().Interface())
			filler.Fill(reflect.ValueOf(&b).Elem().FieldByIndex(field.Index).Addr().Interface())
		}
		if !same(a, a) {
			t.Errorf("a value with %s set differs from itself", field.Name)
		}
		if same(a, b) {
			ignored = append(ignored, field.Name)
		}
	}
	return ignored
}
