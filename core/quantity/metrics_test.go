package quantity_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/stackshift-io/stackshift/core/quantity"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTheTargetsOfMetricsAreGuarded(t *testing.T) {
	for _, source := range []string{"pods", "object", "external"} {
		for _, field := range []string{"value", "averageValue"} {
			raw := fmt.Appendf(nil, `{"spec":{"autoscaler":{"metrics":[{%q:{"target":{%q:"1e-99999"}}}]}}}`, source, field)
			refusal, refused := errors.AsType[*quantity.Error](quantity.Check(raw, reflect.TypeFor[v1.Stack]()))
			if want := "spec.autoscaler.metrics[0]." + source + ".target." + field; !refused || refusal.Path != want {
				t.Errorf("got %v, want a refusal of %s", refusal, want)
			}
		}
	}
}
