package release

import (
	"fmt"
	"testing"
)

func TestPlaceOfRun(t *testing.T) {
	for name, want := range map[string]string{
		"app-1-2-3-4": "3 false", "app-v2-12-bg-r1": "12 true", "app-bg": "0 false",
	} {
		if got := fmt.Sprint(PlaceOfRun(name)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
