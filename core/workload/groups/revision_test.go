package groups

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/timebound"
)

func TestAForgedRevisionWithACostlyQuantityIsUnreadable(t *testing.T) {
	defer timebound.Watch(t)()
	for cpu, readable := range map[string]bool{"1": true, "1e-999999999": false} {
		raw := `{"group": {"size": 1}, "podTemplate": {"spec": {"containers": [{"name": "c"}], ` +
			`"Overhead": {"cpu": "` + cpu + `"}}}}`
		if got := decodeRevision([]byte(raw)) != nil; got != readable {
			t.Errorf("with the quantity %s, readable is %t", cpu, got)
		}
	}
}
