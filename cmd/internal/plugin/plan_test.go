package plugin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stackshift-io/stackshift/cmd/internal/forecast"
)

const examples = "../../../docs/examples/"

// edited returns an example with each old text replaced by the new one that follows it.
func edited(t *testing.T, example string, edits ...string) string {
	t.Helper()
	paths, _ := filepath.Glob(examples + example + "-*.yaml")
	if len(paths) != 1 {
		t.Fatalf("example %s is %v", example, paths)
	}
	raw, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	text := string(raw)
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("%s has no %q", paths[0], edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	return text
}

// planText plans a text offline, as the file f.
func planText(t *testing.T, text, flags string) (code int, output string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	code, stdout, _ := offline(t, "kubectl-stackset", strings.TrimSpace("plan --offline -f "+path+" "+flags))
	return code, strings.ReplaceAll(stdout, path, "f")
}

func TestEveryExamplePlansOffline(t *testing.T) {
	paths, _ := filepath.Glob(examples + "*.yaml")
	if paths == nil {
		t.Fatal("there are no examples")
	}
	// An example names those that it depends on in a comment that begins with "Needs".
	needs := regexp.MustCompile(`Needs .*`)
	exampleName := regexp.MustCompile(`\d\d-[-a-z]+\.yaml`)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := []string{path}
		for _, needed := range exampleName.FindAllString(needs.FindString(string(text)), -1) {
			files = append(files, examples+needed)
		}
		endpoints := "controller/endpoints.yaml"
		if strings.Contains(string(text), "endpoint: datadog") {
			endpoints = "datadog/endpoints.yaml"
		}
		line := "plan --offline -o json --analysis-endpoints " + examples + endpoints + " -f " +
			strings.Join(files, " -f ")
		code, stdout, stderr := offline(t, "kubectl-stackset", line)
		var report forecast.Report
		err = json.Unmarshal([]byte(stdout), &report)
		// An autoscaler of the user's own is the only other kind that an example has.
		others := strings.Count(string(text), "\nkind: HorizontalPodAutoscaler\n")
		if err != nil || code != 0 || !report.Valid || len(report.Items) == 0 || len(report.PassedOver) != others {
			t.Errorf("%s: exit %d with %s%+v%+v: %v", path, code, stderr, report.Problems, report.PassedOver, err)
		}
	}
}

func TestPlanRefusesBadManifests(t *testing.T) {
	const arm = "from: Candidate"
	compare := "\n---\n" + edited(t, "19")
	for name, test := range map[string]struct{ text, flags, want string }{
		"nothing": {
			text: "# empty\n",
			want: "there is no object in f",
		},
		"no YAML": {
			text: "a: [\n",
			want: "this is not YAML",
		},
		"no object": {
			text: "- a\n",
			want: "f:1: this is no Kubernetes object",
		},
		"no kind": {
			text: edited(t, "01", "kind:", "Kind:"),
			want: "f:3: apiVersion or kind is missing",
		},
		"misspelt kind": {
			text: edited(t, "01", "kind: StackSet", "kind: Stackset"),
			want: `f:4: kind: unknown kind "Stackset": did you mean "StackSet"?`,
		},
		"misspelt List": {
			text: "apiVersion: v1\nkind: list\nitems: [{}]\n",
			want: `f:2: kind: unknown kind "list": did you mean "List"?`,
		},
		"repeated field": {
			text: edited(t, "01", "replicas: 3", "replicas: 3\n      replicas: 4"),
			want: "f:23: spec.stackTemplate.spec.replicas: is already set on line 22",
		},
		"misspelt ConfigMap": {
			text: edited(t, "07", "kind: ConfigMap", "kind: Configmap"),
			want: `f:4: kind: unknown kind "Configmap": did you mean "ConfigMap"?`,
		},
		"misspelt group": {
			text: edited(t, "01", "zalando.org", "zalando.io"),
			want: `f:3: apiVersion: is "zalando.io/v1": use zalando.org/v1`,
		},
		"misspelt field": {
			text: edited(t, "01", "replicas", "replcas"),
			want: `f:22: spec.stackTemplate.spec.replcas: unknown field: did you mean "replicas"?`,
		},
		"misspelt in an arm": {
			text: edited(t, "21", arm, "podTemplate: {spec: {containers: [{name: a, imgae: b}]}}"),
			want: `f:22: spec.release.steps[0].experiment.arms[1].podTemplate.spec.containers[0].imgae: ` +
				`unknown field: did you mean "image"?`,
		},
		"schema of an arm": {
			text: edited(t, "21", arm, "podTemplate: {spec: {containers: [{image: b}]}}"),
			want: "f:22: spec.release.steps[0].experiment.arms[1].podTemplate.spec.containers[0].name: is required",
		},
		"endless quantity": {
			text: edited(t, "01", "64Mi", `"1e-999999999"`),
			want: "resources.requests.memory: has an exponent of more than three digits",
		},
		"no name": {
			text: edited(t, "01", "  name: my-app\n", ""),
			want: "f:5: metadata.name: is missing",
		},
		"bad name": {
			text: edited(t, "01", "name: my-app", "name: My_App"),
			want: `f:6: metadata.name: Invalid value: "My_App"`,
		},
		"other namespace": {
			text:  edited(t, "01", "  labels:", "  namespace: a\n  labels:"),
			flags: "-n b",
			want:  `f:7: metadata.namespace: is "a", but --namespace is "b"`,
		},
		"required": {
			text: edited(t, "01", "version: v1", ""),
			want: "spec.stackTemplate.spec.version: is required",
		},
		"required but null": {
			text: edited(t, "01", "version: v1", "version:"),
			want: "f:21: spec.stackTemplate.spec.version: is required",
		},
		"maximum": {
			text: edited(t, "12", "weight: 50", "weight: 150"),
			want: "f:18: spec.release.steps[1].weight: should be less than or equal to 100",
		},
		"enum": {
			text: edited(t, "12", "NewStack", "Restart"),
			want: "f:22: spec.stackTemplate.onChange: should be one of",
		},
		"pattern": {
			text: edited(t, "01", "version: v1", "version: V1"),
			want: "f:21: spec.stackTemplate.spec.version: should match",
		},
		"repeated key of a list": {
			text: edited(t, "21", "name: canary", "name: baseline"),
			want: `f:21: spec.release.steps[0].experiment.arms[1]: repeats name "baseline" of item 0`,
		},
		"version that is too long": {
			text: edited(t, "01", "version: v1", "version: "+strings.Repeat("v", 60)),
			want: "f:21: cannot create Stack my-app-vvv",
		},
		"port that no pod has": {
			text: edited(t, "01", "backendPort: 8080", "backendPort: 81"),
			want: "Stack my-app-v1: ",
		},
		"another's Stack": {
			text: edited(t, "02", "stackName: my-app-v1", "stackName: v1"),
			want: `f:14: spec.traffic names "v1"`,
		},
		"feature off": {
			text:  edited(t, "05"),
			flags: "--enable-routegroup-support=false",
			want:  "start the controller with --enable-routegroup-support",
		},
		"experiments off": {
			text:  edited(t, "23"),
			flags: "--enable-analysis-support=false",
			want:  "start the controller with --enable-analysis-support",
		},
		"invalid step": {
			text: edited(t, "15", "^staff$", "(staff"),
			want: "f:23: spec.release.steps[0].match[1].cookies[0].regex is no RE2 pattern",
		},
		"a filter that Skipper cannot parse": {
			text: edited(t, "09", `"DENY")`, `"DENY"`),
			want: `spec.ingress.metadata.annotations["zalando.org/skipper-filter"] has a syntax error`,
		},
		"mirror in central mode": {
			text:  edited(t, "16"),
			flags: "--annotated-traffic-segments",
			want:  "f:16: at the next version: spec.release.steps[0]: mirror needs traffic segments",
		},
		"match with no router": {
			text: edited(t, "15", "ingress:\n    hosts:\n      - profile.example.org", "externalIngress:"),
			want: "match and mirror need spec.ingress",
		},
		"unknown template": {
			text: edited(t, "21"),
			want: `f:16: at the next version: spec.release.steps[0]: analysis with StackAnalysisTemplate "compare": ` +
				`there is no such template`,
		},
		"unknown argument": {
			text: edited(t, "21", `baseline: "{{`, `base: "{{`) + compare,
			want: `args has "base", which the template does not take`,
		},
		"unknown arm": {
			text: edited(t, "21", "arms.canary.", "arms.canry.") + compare,
			want: "{{arms.canry.routeId}} is unknown",
		},
		"arm, assumed template": {
			text:  edited(t, "21", "arms.canary.", "arms.canry."),
			flags: "--assume-template=compare",
			want:  "{{arms.canry.routeId}} is unknown",
		},
		"step that cannot end": {
			text: edited(t, "20", "template: latency", "template: error-rate") + "---\n" + edited(t, "17"),
			want: "nothing can end it",
		},
		"placeholder": {
			text: edited(t, "18", "{{args.window}}", "{{args.widow}}"),
			want: "{{args.widow}} is no argument of the template",
		},
		"condition": {
			text: edited(t, "18", "result <=", "reslt <="),
			want: "f:21: spec.metrics[0] (latency): successCondition",
		},
		"metric that cannot fail": {
			text: edited(t, "18", "failureLimit: 1", "failureLimit: 5"),
			want: "so the metric cannot fail",
		},
		"cluster template": {
			text: edited(t, "18", "kind: Stack", "kind: ClusterStack", "failureLimit: 1", "failureLimit: 5"),
			want: "so the metric cannot fail",
		},
		"unknown endpoint": {
			text:  edited(t, "18", "endpoint: main", "endpoint: mian"),
			flags: "--analysis-endpoints=" + examples + "controller/endpoints.yaml",
			want:  `endpoint "mian" is not one`,
		},
		"another's endpoint": {
			text:  edited(t, "18", "endpoint: main", "endpoint: checkout-tests"),
			flags: "--analysis-endpoints=" + examples + "controller/endpoints.yaml",
			want:  `endpoint "checkout-tests" is not one`,
		},
		"experiment": {
			text: edited(t, "23", "arms.trial.", "arms.trail."),
			want: "{{arms.trail.service}} is unknown",
		},
	} {
		t.Run(name, func(t *testing.T) {
			code, output := planText(t, test.text, test.flags)
			if code != 2 || !strings.Contains(output, test.want) {
				t.Errorf("exit %d, want 2 with %s, in\n%s", code, test.want, output)
			}
		})
	}
}

func TestPlanSaysWhatItAssumes(t *testing.T) {
	const other = "  annotations: {stackset-controller.zalando.org/controller: b}\n  labels:"
	for name, test := range map[string]struct{ text, flags, want string }{
		"default of the schema": {
			text:  edited(t, "01"),
			flags: "--full",
			want:  `+ spec.stackTemplate.spec.podTemplate.spec.containers[0].ports[0].protocol: "TCP"`,
		},
		"cluster domain": {
			text:  edited(t, "01"),
			flags: "--cluster-domain=example.org",
			want:  "  create Ingress my-app-v1\n",
		},
		"pods of groups": {
			text: edited(t, "24"),
			want: "  create Pod llm-v1-1-1\n",
		},
		"exported": {
			text: edited(t, "01", "  labels:", "  uid: a\n  resourceVersion: '7'\n  labels:") +
				"status: {observedStackVersion: v1}\n",
			want: "  create Stack my-app-v1\n",
		},
		"longest name": {
			text: edited(t, "12", "name: checkout", "name: "+strings.Repeat("a", 60)),
			want: " to create",
		},
		"other kind": {
			text: edited(t, "01") + "---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\n",
			want: "passed over: StatefulSet db (f:39), as its kind is not planned",
		},
		"another API's StackSet": {
			text: "apiVersion: cloud.example.org/v1\nkind: StackSet\nmetadata: {name: a}\n",
			want: "passed over: StackSet a (f:1)",
		},
		"written twice": {
			text: edited(t, "01") + "---\n" + edited(t, "02"),
			want: "passed over: StackSet default/my-app (f:3), as it is written again at f:41",
		},
		"any controller": {
			text: edited(t, "01", "  labels:", other),
			want: "  create Stack my-app-v1\n",
		},
		"other controller": {
			text:  edited(t, "01", "  labels:", other),
			flags: "--controller-id=a",
			want:  `as it is for the controller "b"`,
		},
		"endpoints": {
			text: edited(t, "17"),
			want: "note: endpoint names are not checked",
		},
		"template": {
			text:  edited(t, "20"),
			flags: "--assume-template=latency,error-rate",
			want:  "note: StackAnalysisTemplate default/latency is taken to exist",
		},
		"configuration": {
			text: edited(t, "07", "name: billing-v1-database", "name: spare"),
			want: "note: Secret default/billing-v1-database is not in the files, and is taken to exist",
		},
		"Stack of an arm": {
			text:  edited(t, "21", "from: Stable", "stackName: old-v1"),
			flags: "--assume-template=compare",
			want:  "note: Stack default/old-v1 is taken to exist",
		},
		"arms in a template": {
			text: edited(t, "19", "stable.routeId", "arms.a.routeId"),
			want: "create StackAnalysisTemplate",
		},
	} {
		t.Run(name, func(t *testing.T) {
			code, output := planText(t, test.text, test.flags)
			if code != 0 || !strings.Contains(output, test.want) {
				t.Errorf("exit %d, want 0 with %s, in\n%s", code, test.want, output)
			}
		})
	}
}

func TestPlanReadsFilesAsPeopleSaveThem(t *testing.T) {
	plain := edited(t, "22")
	_, want := planText(t, plain, "--full")
	code, have := planText(t, "\uFEFF"+strings.ReplaceAll(plain, "\n", "\r\n"), "--full")
	if code != 0 || have != want {
		t.Errorf("exit %d with\n%swant\n%s", code, have, want)
	}
	// The API server leaves the type out of the items of a list, and some tools write a point in whole numbers.
	const list = `{"apiVersion": "zalando.org/v1", "kind": "StackAnalysisTemplateList", "items": [` +
		`{"metadata": {"name": "a"}, "spec": {"metrics": [{"name": "a", "count": 1.0, "web": {"endpoint": "a"}}]}}]}`
	code, have = planText(t, list, "")
	if code != 0 || !strings.Contains(have, "create StackAnalysisTemplate default/a (f:1)") {
		t.Errorf("exit %d with\n%s", code, have)
	}
}

func TestPlanPrintsNoSecretAndNoControlCharacter(t *testing.T) {
	const escape = `"a\e[2J\u009b\u202eb"`
	steers := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	for _, text := range []string{
		edited(t, "07", "PASSWORD: example", "PASSWORD: hunter2", "LOG_LEVEL: info", "LOG_LEVEL: "+escape),
		edited(t, "07", "stringData:", "  annotations: {copy: hunter2}\nstringData:"),
		edited(t, "07", "PASSWORD: example", "PASSWORD: *hunter2"),
		edited(t, "07", "PASSWORD: example", "PASSWORD: {{hunter2}}"),
		edited(t, "07", "PASSWORD: example", "PASSWORD: !!int hunter2"),
		edited(t, "07", "PASSWORD: example", "~: hunter2"),
		edited(t, "02", "stackName: my-app-v1", "stackName: "+escape),
		edited(t, "21", "template: compare", "template: "+escape),
		"apiVersion: v1\nkind: " + escape + "\nmetadata: {name: " + escape + "}\n",
	} {
		for _, flags := range []string{"--full", "-o json", "-o yaml"} {
			_, output := planText(t, text, flags)
			if output == "" || strings.Contains(output, "hunter2") || strings.ContainsFunc(output, steers) {
				t.Errorf("%s gives %q", flags, output)
			}
		}
	}
}

func TestPlanRefusesWrongFlags(t *testing.T) {
	for line, want := range map[string]string{
		"plan":                              "name the manifests with -f",
		"plan a.yaml":                       "unknown command",
		"plan -f a --offline --server-side": "--server-side needs a cluster",
		"plan -f a --field-manager=flux":    "add --server-side",
		"plan -f a --cluster-domain=a,b":    "is no DNS name",
		"plan -f absent.yaml --offline":     "open absent.yaml",
	} {
		code, stdout, stderr := offline(t, "kubectl-stackset", line)
		if code != 2 || !strings.Contains(stdout+stderr, want) {
			t.Errorf("%s: exit %d with %q and %q, want 2 with %q", line, code, stdout, stderr, want)
		}
	}
}
