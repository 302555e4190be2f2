package scenarios

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/process"
)

const (
	alertsPath     = "docs/install/monitoring/alerts.yaml"
	alertTestsPath = "docs/install/monitoring/alerts_test.yaml"
	dashboardPath  = "docs/install/monitoring/dashboard.json"
	scrapeJob      = "stackset-controller"
)

type alertRule struct{ Alert, Expr string }

func alertRules(t *testing.T) (rules []alertRule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []alertRule } }
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, alertsPath)), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	require.NotEmpty(t, rules)
	return rules
}

func TestMonitoringAlertsPassPromtool(t *testing.T) {
	t.Parallel()
	promtool := binaries.Promtool.Need(t)
	runIn(t, shared.Path("."), promtool, "check", "rules", alertsPath)
	runIn(t, shared.Path("."), promtool, "test", "rules", alertTestsPath)
}

func TestMonitoringAlertsAreEachFiredSparedAndDocumented(t *testing.T) {
	var file struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				Alerts    []json.RawMessage `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, alertTestsPath)), &file))
	fired, spared := map[string]bool{}, map[string]bool{}
	for _, test := range file.Tests {
		for _, check := range test.Checks {
			fired[check.Alertname] = fired[check.Alertname] || len(check.Alerts) > 0
			spared[check.Alertname] = spared[check.Alertname] || len(check.Alerts) == 0
		}
	}
	page := readFile(t, "docs/reference/alerts.md")
	for _, rule := range alertRules(t) {
		assert.True(t, fired[rule.Alert], "no case fires %s", rule.Alert)
		assert.True(t, spared[rule.Alert], "no case spares %s", rule.Alert)
		assert.True(t, strings.Contains(page, "`"+rule.Alert+"`"), "docs/reference/alerts.md lacks %s", rule.Alert)
	}
}

var (
	legendLabel = regexp.MustCompile(`{{(\w+)}}`)
	labelValues = regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`)
	// What PromQL has besides the names of metrics: matchers, ranges, groupings, functions and operators.
	notAMetric = regexp.MustCompile(`{[^}]*}|\[[^]]*]|\b(by|without) \([^)]*\)|\w+\(|\b(sum|max|and|or)\b`)
	metricName = regexp.MustCompile(`\b[a-zA-Z_][\w:]*`)
)

func TestMonitoringQueriesFindTheDaemonsMetrics(t *testing.T) {
	program := binaries.Prometheus.Need(t)
	receivers := fmt.Sprintf("receivers: [{name: ops, type: CloudEvents, url: %q}]", serve(t, newInbox(1)))
	s, j := newJudgedScenarioWithFlags(t, []string{"--notification-receivers=" + temporaryFile(t, receivers)})
	prometheus := s.scrapeDaemon(program)
	j.rule(good)
	a := s.deployReleased(`steps: [{weight: 25, analysis: [{template: verdict}], approve: true}]`)
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)

	query := func(t require.TestingT, expr string) model.Vector {
		variables := strings.NewReplacer("$namespace", s.namespace, "$__rate_interval", "1m")
		value, _, _, err := prometheus.Query(s.t.Context(), variables.Replace(expr), time.Time{})
		require.NoError(t, err, expr)
		return value.(model.Vector)
	}
	// A scrape that takes longer than its interval fails, and hides every series until the next one succeeds.
	awaitSeries := func(expr, source string) {
		s.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, query(t, expr), "%s, in %s", expr, source) })
	}

	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr, LegendFormat string }
		}
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, dashboardPath)), &dashboard))
	require.NotEmpty(t, dashboard.Panels)

	var expressions []string
	s.eventually(func(t *assert.CollectT) {
		expressions = nil
		for _, panel := range dashboard.Panels {
			require.Equal(t, panel.Type == "row", len(panel.Targets) == 0, panel.Title)
			for _, target := range panel.Targets {
				expressions = append(expressions, target.Expr)
				series := query(t, target.Expr)
				require.NotEmpty(t, series, "%s: %s", panel.Title, target.Expr)
				for _, label := range legendLabel.FindAllStringSubmatch(target.LegendFormat, -1) {
					assert.Contains(t, series[0].Metric, model.LabelName(label[1]), panel.Title)
				}
			}
		}
	})
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			parts := labelValues.FindStringSubmatch(variable.Query)
			require.NotNil(t, parts, variable.Query)
			awaitSeries(fmt.Sprintf(`%s{%s!=""}`, parts[1], parts[2]), variable.Query)
		}
	}
	// Of a healthy daemon, an alert returns nothing, as one with a misspelt metric would.
	for _, rule := range alertRules(t) {
		query(t, rule.Expr)
		expressions = append(expressions, rule.Expr)
	}
	for _, expr := range expressions {
		names := metricName.FindAllString(notAMetric.ReplaceAllString(expr, " "), -1)
		require.NotEmpty(t, names, expr)
		for _, name := range slices.Compact(names) {
			awaitSeries(name, expr)
		}
	}
}

// scrapeDaemon starts a Prometheus that scrapes the scenario's daemon until the test ends.
func (s *scenario) scrapeDaemon(program string) promv1.API {
	s.t.Helper()
	group, err := process.NewGroup()
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, group.Close()) })
	address, err := process.FreeAddress(s.t.Context())
	require.NoError(s.t, err)
	files := filepath.Join(group.Dir(), "prometheus")
	config := fmt.Appendf(nil, `scrape_configs:
  - {job_name: %s, scrape_interval: 500ms, honor_labels: true, static_configs: [{targets: [%q]}]}`,
		scrapeJob, s.daemon.Address())
	require.NoError(s.t, os.WriteFile(files+".yaml", config, 0o600))
	_, err = group.Start(process.Command{Path: program, Log: files + ".log", Args: []string{
		"--config.file=" + files + ".yaml", "--storage.tsdb.path=" + files, "--web.listen-address=" + address.String(),
	}})
	require.NoError(s.t, err)
	client, err := api.NewClient(api.Config{Address: "http://" + address.String()})
	require.NoError(s.t, err)
	return promv1.NewAPI(client)
}
