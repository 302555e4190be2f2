package v1_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const crdDir = "../../../../docs/install/crds"

type crd struct {
	Spec struct {
		Group, Scope string
		Names        names
		Versions     []struct {
			Name                     string
			Served, Storage          bool
			Subresources             map[string]map[string]string
			AdditionalPrinterColumns []column
			Schema                   struct{ OpenAPIV3Schema schema }
		}
	}
}

type names struct {
	Kind, Plural           string
	Categories, ShortNames []string
}

type column struct {
	Name, Type, JSONPath string
	Priority             int
}

// schema holds the keywords of a JSON schema. Those that are not structure stay raw.
type schema struct {
	Properties                  map[string]schema
	Items, AdditionalProperties *schema
	Required                    []string
	keywords                    map[string]json.RawMessage
}

func (s *schema) UnmarshalJSON(text []byte) error {
	type plain schema
	if err := json.Unmarshal(text, (*plain)(s)); err != nil {
		return err
	}
	return json.Unmarshal(text, &s.keywords)
}

// flatten gives each field below s one line with all its rules, in the form of testdata/.
func (s *schema) flatten(lines map[string]string, path string, required bool) {
	var words []string
	if required {
		words = append(words, "required")
	}
	for _, key := range slices.Sorted(maps.Keys(s.keywords)) {
		switch key {
		case "description", "properties", "items", "additionalProperties", "required", "anyOf":
		case "type":
			words = slices.Insert(words, 0, strings.Trim(string(s.keywords[key]), `"`))
		default:
			value := strings.ReplaceAll(string(s.keywords[key]), `"`, "")
			words = append(words, strings.TrimPrefix(key, "x-kubernetes-")+"="+value)
		}
	}
	lines[path] = strings.Join(words, " ")
	for name, field := range s.Properties {
		field.flatten(lines, path+"."+name, slices.Contains(s.Required, name))
	}
	if s.Items != nil {
		s.Items.flatten(lines, path+"[]", false)
	}
	if s.AdditionalProperties != nil {
		s.AdditionalProperties.flatten(lines, path+"{}", false)
	}
}

func readCRD(t *testing.T, plural string) (parsed crd, asJSON []byte) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(crdDir, plural+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if asJSON, err = yaml.YAMLToJSON(text); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(asJSON, &parsed); err != nil {
		t.Fatal(err)
	}
	if len(parsed.Spec.Versions) != 1 {
		t.Fatalf("%s has %d versions, want 1", plural, len(parsed.Spec.Versions))
	}
	return parsed, asJSON
}

func TestOnlyOurCRDsAreShipped(t *testing.T) {
	got, err := filepath.Glob(crdDir + "/*")
	var want []string
	for _, plural := range []string{
		"clusterstackanalysistemplates", "stackanalysistemplates", "stackexperiments", "stacks", "stacksets",
	} {
		want = append(want, crdDir+"/"+plural+".yaml")
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("shipped %v (error %v), want %v", got, err, want)
	}
}

func TestCRDSurface(t *testing.T) {
	age := column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
	for _, want := range []struct {
		scope        string
		names        names
		subresources map[string]map[string]string
		columns      []column
	}{
		{
			"Namespaced",
			names{Kind: "StackSet", Plural: "stacksets", Categories: []string{"all"}},
			map[string]map[string]string{"status": {}, "scale": {
				"specReplicasPath":   ".spec.replicas",
				"statusReplicasPath": ".status.replicas",
				"labelSelectorPath":  ".status.labelSelector",
			}},
			[]column{
				{Name: "Stacks", Type: "integer", JSONPath: ".status.stacks"},
				{Name: "Ready", Type: "integer", JSONPath: ".status.readyStacks"},
				{Name: "Traffic", Type: "integer", JSONPath: ".status.stacksWithTraffic"},
				age,
				{Name: "Phase", Type: "string", JSONPath: ".status.release.phase"},
				{Name: "Step", Type: "integer", JSONPath: ".status.release.step"},
				{Name: "Status", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].reason`},
				{Name: "Version", Type: "string", JSONPath: ".*['stackTemplate.spec.version','observedStackVersion']"},
			},
		},
		{
			"Namespaced",
			names{Kind: "Stack", Plural: "stacks", Categories: []string{"all"}},
			map[string]map[string]string{"status": {}, "scale": {
				"specReplicasPath":   ".spec.replicas",
				"statusReplicasPath": ".status.replicas",
				"labelSelectorPath":  ".status.labelSelector",
			}},
			[]column{
				{Name: "Desired", Type: "integer", JSONPath: ".spec.replicas"},
				{Name: "Current", Type: "integer", JSONPath: ".status.replicas"},
				{Name: "Up-To-Date", Type: "integer", JSONPath: ".status.updatedReplicas"},
				{Name: "Ready", Type: "integer", JSONPath: ".status.readyReplicas"},
				{Name: "Traffic", Type: "number", JSONPath: ".status.actualTrafficWeight"},
				{Name: "No-Traffic-Since", Type: "date", JSONPath: ".status.noTrafficSince"},
				age,
			},
		},
		{
			"Namespaced",
			names{Kind: "StackExperiment", Plural: "stackexperiments", Categories: []string{"all"}},
			map[string]map[string]string{"status": {}},
			[]column{
				{Name: "Phase", Type: "string", JSONPath: ".status.phase"},
				{Name: "Reason", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].reason`},
				age,
			},
		},
		{"Namespaced", names{Kind: "StackAnalysisTemplate", Plural: "stackanalysistemplates"}, nil, nil},
		{"Cluster", names{Kind: "ClusterStackAnalysisTemplate", Plural: "clusterstackanalysistemplates"}, nil, nil},
	} {
		t.Run(want.names.Kind, func(t *testing.T) {
			got, asJSON := readCRD(t, want.names.Plural)
			version := got.Spec.Versions[0]
			identity := fmt.Sprintf("%s/%s %s served=%t storage=%t",
				got.Spec.Group, version.Name, got.Spec.Scope, version.Served, version.Storage)
			// Scripts parse the default table, so its columns keep their places, and further ones go last.
			columns := slices.DeleteFunc(version.AdditionalPrinterColumns, func(c column) bool { return c.Priority > 0 })
			for _, diff := range []string{
				cmp.Diff("zalando.org/v1 "+want.scope+" served=true storage=true", identity),
				cmp.Diff(want.names, got.Spec.Names),
				cmp.Diff(want.subresources, version.Subresources),
				cmp.Diff(want.columns, columns),
			} {
				if diff != "" {
					t.Errorf("-want +got:\n%s", diff)
				}
			}

			const annotationLimit, headroom = 262144, 32768
			if len(asJSON) > annotationLimit-headroom {
				t.Errorf("%d bytes as JSON leave less than %d in kubectl's annotation", len(asJSON), headroom)
			}
			for name, field := range version.Schema.OpenAPIV3Schema.Properties["spec"].Properties {
				if field.keywords["description"] == nil {
					t.Errorf("spec.%s has no description", name)
				}
			}
		})
	}
}

// TestSchemaStaysCompatible holds the schemas to the fields that existing manifests and
// clients rely on. Their rules must not change, and a field added beside them must be optional.
func TestSchemaStaysCompatible(t *testing.T) {
	for plural, parts := range map[string]map[string]string{
		"stacksets": {"stackset": "", "routing": ".spec", "application": ".spec.stackTemplate.spec"},
		"stacks":    {"stack": "", "routing": ".spec", "application": ".spec"},
	} {
		t.Run(plural, func(t *testing.T) {
			parsed, _ := readCRD(t, plural)
			got, want := map[string]string{}, map[string]string{"": "object"}
			parsed.Spec.Versions[0].Schema.OpenAPIV3Schema.flatten(got, "", false)
			for part, prefix := range parts {
				readFields(t, want, part, prefix)
			}
			// This added rule refuses nothing. Without it, Helm takes an object that has no status yet for ready.
			want[".status"] += " default={observedGeneration:-1}"
			// Further values refuse nothing either.
			metricType := parts["application"] + ".autoscaler.metrics[].type"
			want[metricType] = strings.Replace(want[metricType], "]", ",Pods,Object,External]", 1)
			if plural == "stacksets" {
				wantRulesOfLaterFields(want)
			}
			for path, rules := range want {
				if got[path] != rules {
					t.Errorf("%s is %q, want %q", path, got[path], rules)
				}
			}
			for path, rules := range got {
				parent := path[:max(strings.LastIndex(path, "."), 0)]
				if want[path] == "" && want[parent] != "" && slices.Contains(strings.Fields(rules), "required") {
					t.Errorf("%s is a new required field", path)
				}
			}
		})
	}
}

// wantRulesOfLaterFields adds the rules of spec.replicas and spec.workloadRef. Each holds for every
// object that has a stackTemplate and neither of those, as all existing manifests do.
func wantRulesOfLaterFields(want map[string]string) {
	want[".spec.stackLifecycle"], want[".spec.stackTemplate"] = "object", "object"
	const (
		exactlyOne = "{message:spec.stackTemplate and spec.workloadRef exclude each other, and one is needed: " +
			"set exactly one,"
		fixed = "{message:spec.workloadRef cannot be added, removed or pointed at another workload: " +
			"make another StackSet,"
	)
	rules := strings.Join([]string{
		"{message:spec.replicas and spec.stackTemplate.spec.autoscaler exclude each other: remove one, or change the " +
			"autoscaler's minReplicas," +
			"rule:!has(self.replicas) || !has(self.stackTemplate) || !has(self.stackTemplate.spec.autoscaler)}",
		exactlyOne + "rule:has(self.stackTemplate) || has(self.workloadRef)}",
		exactlyOne + "rule:!has(self.workloadRef) || !has(self.stackTemplate)}",
		"{message:spec.workloadRef needs spec.release: add one, which may be {}," +
			"rule:!has(self.workloadRef) || has(self.release)}",
		"{message:spec.replicas has no effect beside spec.workloadRef: remove it, and scale the workload," +
			"rule:!has(self.workloadRef) || !has(self.replicas)}",
		fixed + "rule:!has(self.workloadRef) || has(oldSelf.workloadRef) && " +
			"self.workloadRef.kind == oldSelf.workloadRef.kind && self.workloadRef.name == oldSelf.workloadRef.name}",
		fixed + "rule:!has(oldSelf.workloadRef) || has(self.workloadRef)}",
	}, ",")
	want[".spec"] += " validations=[" + strings.ReplaceAll(rules, "&", `\u0026`) + "]"
}

func readFields(t *testing.T, into map[string]string, part, prefix string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", part+".fields"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		path, rules, _ := strings.Cut(strings.TrimSpace(line), " ")
		into[prefix+path] = rules
	}
}
