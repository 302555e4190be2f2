package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/analysis/webrule"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const maxTimeout = time.Minute

type web struct{}

func (web) checkJudging(m *metric) error {
	if m.spec.Web.JSONPath == "" {
		return refuseConditions(m.spec, "web.jsonPath is not set")
	}
	if strings.Contains(m.spec.Web.JSONPath, "{{") {
		return errors.New("web.jsonPath takes no placeholder: put it in web.path, or use args in the condition")
	}
	if _, err := webrule.ParseJSONPath(braced(m.spec.Web.JSONPath)); err != nil {
		return fmt.Errorf("web.%w", err)
	}
	_, err := m.conditions(cel.DynType)
	return err
}

func braced(path string) string {
	if path == "" || strings.HasPrefix(path, "{") {
		return path
	}
	if !strings.ContainsAny(path[:1], "$.[") {
		path = "." + path
	}
	return "{" + path + "}"
}

func (web) probe(m *metric) (model.Probe, error) {
	spec := m.spec.Web
	request := &model.WebProbe{Method: cmp.Or(spec.Method, "GET"), Headers: make(map[string]string, len(spec.Headers))}
	probe := model.Probe{Endpoint: spec.Endpoint, Timeout: durationOr(spec.Timeout, defaultTimeout), Web: request}
	if probe.Timeout <= 0 || probe.Timeout > maxTimeout {
		return probe, fmt.Errorf("web.timeout is %s: give more than 0s and at most %s", probe.Timeout, maxTimeout)
	}
	request.JSONPath = braced(spec.JSONPath)
	var err error
	if request.Path, err = m.scope.path(spec.Path); err != nil {
		return probe, fmt.Errorf("web.path: %w", err)
	}
	if request.Body, err = m.scope.json(spec.Body); err != nil {
		return probe, fmt.Errorf("web.body: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Headers)) {
		if validation.IsHTTPHeaderName(name) != nil || webrule.Reserved(name) {
			return probe, fmt.Errorf("web.headers has %q: use letters, digits and dashes, and leave the host, the credentials, the framing and the routing to the endpoint", name)
		}
		if request.Headers[name], err = m.scope.header(spec.Headers[name]); err != nil {
			return probe, fmt.Errorf("web.headers.%s: %w", name, err)
		}
	}
	return probe, nil
}

func (web) judge(m *metric, reading *model.Reading) v1.Measurement {
	if m.spec.Web.JSONPath != "" {
		return m.judgeValues(reading.Values, cel.DynType)
	}
	measurement := v1.Measurement{Verdict: v1.VerdictFailed, Value: strconv.Itoa(reading.Status)}
	if reading.Status/100 == 2 {
		measurement.Verdict = v1.VerdictSuccessful
	}
	return measurement
}
