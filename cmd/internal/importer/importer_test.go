package importer

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func samples() []string { return must(filepath.Glob("testdata/*.yaml")) }

// sample returns a file of testdata, with each old text replaced by the new one after it.
func sample(t *testing.T, name string, edits ...string) []document.Document {
	t.Helper()
	text := string(must(os.ReadFile("testdata/" + name + ".yaml")))
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("%s lacks %q", name, edit[0])
		}
		text = strings.Replace(text, edit[0], edit[1], 1)
	}
	return must(document.Parse(name+".yaml", strings.NewReader(text)))
}

func convert(documents []document.Document, options Options) (string, error) {
	if options.Version == "" {
		options.Version = "v1"
	}
	result, err := Import(FromFiles(documents), options)
	if err != nil {
		return "", err
	}
	return result.Manifest()
}

// importOne imports the only application of some documents.
func importOne(documents []document.Document, options Options) *Result {
	options.Version = "v1"
	return must(Import(FromFiles(documents), options)).Results[0]
}

func TestGolden(t *testing.T) {
	for _, path := range samples() {
		documents := must(document.Read(path, nil))
		got, err := convert(documents, Options{})
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		golden := strings.TrimSuffix(path, "yaml") + "golden"
		if *update {
			must(0, os.WriteFile(golden, []byte(got), 0o600))
		}
		if diff := cmp.Diff(string(must(os.ReadFile(golden))), got); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
		if strings.Contains(got, "hunter2") {
			t.Errorf("%s: a credential is printed", path)
		}
		slices.Reverse(documents)
		if diff := cmp.Diff(got, must(convert(documents, Options{}))); diff != "" {
			t.Errorf("%s depends on the order of its documents: %s", path, diff)
		}
	}
}

func TestBadInputNamesThePlaceAndTheRemedy(t *testing.T) {
	for _, test := range []struct{ sample, old, new, want string }{
		{
			"deployment", "replicas: 2", "replcas: 2",
			`deployment.yaml:11: spec.replcas: unknown field: did you mean "replicas"?`,
		},
		{
			"deployment", "  selector: {app: web}", "  selecter: {app: web}",
			`spec.selecter: unknown field: did you mean "selector"?`,
		},
		{"deployment", "name: web-peers", "name: web", "Service/web is already at deployment.yaml:"},
		{
			"deployment", "kind: Deployment", "kind: Deploymnet",
			`deployment.yaml:2: kind: is "Deploymnet": did you mean "Deployment"?`,
		},
		{"deployment", "kind: Service", "kind: service", `did you mean "Service"?`},
		{"deployment", "apps/v1", "extensions/v1beta1", "check kind, apiVersion"},
		{"deployment", "kind: Secret", "sort: Secret", "give it apiVersion and kind"},
		{"deployment", "  name: web\n", "  name: web.shop\n", "pass a --name"},
		{
			"canary", "setWeight: 40", "setWieght: 40",
			`canary.yaml:46: spec.strategy.canary.steps[12].setWieght: unknown field: did you mean "setWeight"?`,
		},
		{"canary", "duration: 1h", "duraton: 1h", `did you mean "duration"?`},
		{"canary", "      steps:", "      step:", `did you mean "steps"?`},
		{"canary", "    canary:", "    canry:", `did you mean "canary"?`},
		{"canary", "failureLimit", "failurelimit", `did you mean "failureLimit"?`},
		{"canary", "        prometheus:", "        prometeus:", `did you mean "prometheus"?`},
		{
			"canary", `image: "pay:9"`, `imagee: "pay:9"`,
			`canary.yaml:10: spec.template.spec.containers[0].imagee: unknown field: did you mean "image"?`,
		},
		{"canary", "duration: 1h", "duration: 1d", "pause.duration: is no duration"},
		{"canary", "setWeight: 40", "setWeight: 140", "give 0 to 100"},
		{"canary", "setWeight: 40", "setWeight: 40%", "must be a whole number"},
		{"canary", "setWeight: 40", "{setWeight: 40, pause: {}}", "does several things"},
		{"canary", "- pause: {}", "- pause: soon", "must be a mapping"},
		{"canary", "replicas: 2\n", "replicas: 2\n  replicas: 3\n", "is already set"},
		{"bluegreen", "name: cart, scaleDown", "name: other, scaleDown", "spec.workloadRef: names no Deployment"},
		{"istio", "timeout:", "timeot:", `did you mean "timeout"?`},
		{"flagger", "stepWeight:", "stepWieght:", `did you mean "stepWeight"?`},
		{"flagger", "    stepWeight: 20\n", "", "set stepWeight, stepWeights or iterations"},
		{"flagger", "stepWeight: 20", "stepWeights: [10, 120]", "stepWeights[1]: is no share"},
		{"flagger", "    port: 80\n", "", "spec.service.port: is missing"},
		{"flagger", "min: 99.5", "min: high", "thresholdRange.min: "},
		{"kruise", "traffic: 20%", "traffic: 120%", "write 0% to 100%"},
		{"kruise", "traffic: 20%", "traffjc: 20%", `did you mean "traffic"?`},
		{"kruise", "{replicas: 100%}", "{pause: {}}", "has neither replicas nor traffic"},
		{"bluegreen", "kind: Deployment, name", "kind: ReplicaSet, name", "spec.workloadRef: names no Deployment"},
		{"cloneset", "partition", "partiton", `did you mean "partition"?`},
		{"leaderworkerset", "LeaderReady", "Ready", `spec.startupPolicy: is "Ready": use one of`},
		{"leaderworkerset", "workerTemplate", "workerTempalte", `did you mean "workerTemplate"?`},
	} {
		_, err := convert(sample(t, test.sample, test.old, test.new), Options{})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s with %q: got %v, want %q", test.sample, test.new, err, test.want)
		}
	}
}

// scheduledBy returns three edits of the LeaderWorkerSet: no startup policy, and a scheduler for workers and leader.
func scheduledBy(scheduler string) []string {
	return []string{
		"  startupPolicy: LeaderReady\n", "",
		"spec: {containers", "spec: {schedulerName: " + scheduler + ", containers",
		"        containers:\n", "        schedulerName: " + scheduler + "\n        containers:\n",
	}
}

func TestChoices(t *testing.T) {
	for _, test := range []struct {
		sample  string
		edits   []string
		options Options
		want    string
	}{
		{"deployment", nil, Options{}, "Service/web selects the new pods too."},
		{"deployment", nil, Options{DropLabels: true}, "The new pods lack the label app."},
		{"deployment", nil, Options{DropLabels: true}, "      disruptionBudget:\n        maxUnavailable: 1\n"},
		{"deployment", nil, Options{DropLabels: true}, "spec.ingress[0].from[0].podSelector selects only one of"},
		{"deployment", nil, Options{Version: "1.4.2"}, "version: 1.4.2\n"},
		{"deployment", nil, Options{Ingress: "nginx"}, "use auto, skipper, gateway or keep"},
		{"deployment", nil, Options{Gateway: "a/b/c"}, "write NAME or NAMESPACE/NAME"},
		{
			"deployment", []string{"clusterIP: None, selector: {app: web}", "selector: {team: red}"}, Options{},
			"metadata.labels.team: with it, Service/web-peers would select the new pods",
		},
		{"httproute", nil, Options{}, "set onChange to NewStack, as Update is refused"},
		{"canary", nil, Options{}, "Argo only marked the Rollout as degraded"},
		{"leaderworkerset", scheduledBy("volcano")[2:], Options{}, "a group's pods together: remove startupPolicy"},
		{"leaderworkerset", scheduledBy("volcano")[:4], Options{}, "give the leader and the workers one scheduler"},
		{"leaderworkerset", scheduledBy("other"), Options{}, "No PodGroup is made for the scheduler other."},
		{"leaderworkerset", scheduledBy("volcano"), Options{}, "        gang:\n          provider: Volcano\n        leader"},
		{
			"leaderworkerset", append(scheduledBy("volcano"), "  annotations:\n", "  annotations:\n"+
				"    scheduling.volcano.sh/queue-name: research\n    volcano.sh/preemptable: 'true'\n"), Options{},
			"queue: research\n        leaderTemplate:\n          metadata:\n" +
				"            annotations:\n              volcano.sh/preemptable",
		},
		{
			"leaderworkerset", append(scheduledBy("plugins"), "workerTemplate:\n",
				"workerTemplate:\n      metadata: {labels: {scheduling.x-k8s.io/pod-group: llm}}\n"), Options{},
			"provider: Coscheduling",
		},
		{"flagger", []string{"maxWeight: 60", "maxWeight: 41"}, Options{}, "weight: 60\n"},
		{"flagger", []string{"news:3", "news:4"}, Options{}, "has other images than Deployment/news-primary"},
		{"flagger", []string{"type: prometheus", "type: datadog"}, Options{}, "metrics was not carried over in full"},
		{"flagger", []string{"{{ target }}", "{{ ingress }}"}, Options{}, "metrics was not carried over in full"},
		{"istio", []string{"accept: {regex", "x-api-key: {exact: hunter2}, accept: {regex"}, Options{}, "by a credential"},
		{"istio", []string{"host: rates, port", "host: rates, subset: old, port"}, Options{}, "select only old pods"},
		{"deployment", nil, Options{Name: "site", Namespace: "shop"}, "  name: site\n  namespace: shop\n"},
		{
			"deployment", []string{"web-peers", "web-v1"}, Options{},
			"called web-stackset, as it would otherwise need the name of Service/web-v1",
		},
		{"deployment", []string{"replicas: 2", "replicas: 0"}, Options{}, "spec.replicas: a Stack with traffic needs a pod"},
		{
			"deployment", []string{"type: Utilization, averageUtilization: 70", "type: AverageValue, averageValue: 1"},
			Options{}, "kind: StackSet, name: web}, and it drives spec.replicas",
		},
		{
			"deployment",
			[]string{
				"          image: web:3",
				"          image: web:3\n          livenessProbe: {exec: {command: [check, --password=hunter2]}}",
			},
			Options{}, "exec.command[1]: it looks like a credential",
		},
		{
			"deployment",
			[]string{
				"      containers:",
				"      initContainers: [{name: init, env: [{name: DB_PASSWORD, value: hunter2}]}]\n      containers:",
			},
			Options{}, "key: init.DB_PASSWORD\n",
		},
		{"deployment", []string{"value: hunter2", "value: /K7hunter2+x"}, Options{}, "key: web.DB_PASSWORD\n"},
		{"deployment", []string{"value: hunter2", "value: -hunter2"}, Options{}, "key: web.DB_PASSWORD\n"},
		{"deployment", []string{"value: hunter2", "value: $Xhunter2"}, Options{}, "key: web.DB_PASSWORD\n"},
		{"deployment", []string{"value: hunter2", "value: /run/secrets/db"}, Options{}, "value: /run/secrets/db\n"},
		{"deployment", []string{"--token, hunter2", "--token, -Xhunter2"}, Options{}, "key: web.WITHHELD_ARGS_3\n"},
		{"deployment", []string{"--token, hunter2", "--token, --verbose"}, Options{}, "- --verbose\n"},
		{"deployment", []string{"hunter2@cache", "hunter2@$(HOST)"}, Options{}, "Write out each $(VARIABLE) in it"},
		{
			"cloneset", []string{"replicas: 2", "lifecycle: {preDelete: {markPodNotReady: true}}"}, Options{},
			"spec.lifecycle: lifecycle hooks are not passed on",
		},
		{"httproute", nil, Options{Name: "api"}, "would need the name of HTTPRoute/api"},
		{
			"httproute",
			[]string{
				"{name: api}\nspec:\n", "{name: api, namespace: a}\nspec:\n", "{name: api}\nspec: {selector",
				"{name: api, namespace: b}\nspec: {selector",
			},
			Options{}, "Service/api: nothing ties it",
		},
		{
			"cloneset",
			[]string{"matchLabels: {app: worker}", "matchExpressions: [{key: app, operator: NotIn, values: [other]}]"},
			Options{}, "CloneSet/worker selects the new pods too.",
		},
		{
			"cloneset", []string{"  replicas: 2", `  "odd\u2028kind: Pod": 1`}, Options{},
			`spec["odd\u2028kind: Pod"]: Stackshift has no counterpart`,
		},
		{
			"canary", []string{"managedRoutes: [", "maxTrafficWeight: 1000\n        managedRoutes: ["}, Options{},
			"weight: 0.5\n",
		},
		{"canary", []string{"- pause: {}", "- pause:"}, Options{}, "steps[2] was not carried over in full"},
		{"canary", []string{"app=pay", "api_key=hunter2"}, Options{}, "seems to hold a credential"},
	} {
		got, err := convert(sample(t, test.sample, test.edits...), test.options)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s with %q and %+v: want %q in\n%s", test.sample, test.edits, test.options, test.want, got)
		}
	}
}

func TestARouteThatLosesAllItsRulesIsNotWidened(t *testing.T) {
	const open, guarded = "{path: {type: PathPrefix, value: /v1}}", "{headers: [{name: X-Api-Key, value: hunter2}]}"
	got := must(convert(sample(t, "httproute", open, guarded), Options{}))
	if strings.Contains(got, "httpRoute:") || !strings.Contains(got, "no rule that can be carried over") {
		t.Errorf("want the route left out, and a note that says so, in\n%s", got)
	}
}

func TestALostCheckBecomesAnApproval(t *testing.T) {
	for old, changed := range map[string]string{
		"result[0] < 0.3":                      "isNaN(result[0]) || result[0] < 0.3",
		"count: 5":                             `count: "{{args.count}}"`,
		"      count: 5\n":                     "",
		"inconclusiveLimit: 1":                 "failureLimit: 5",
		"interval: 20s":                        "interval: 20s\n      consecutiveSuccessLimit: 2",
		"{prometheus: {":                       "{wavefront: {",
		"prometheus.monitoring":                "{{args.host}}",
		`query: "latency:p99"`:                 `query: "latency:p99", rangeQuery: {step: 1m}`,
		`"latency:p99"`:                        `"latency:p99", novelty: true`,
		"  metrics:":                           "  templates: [{templateName: more}]\n  metrics:",
		"{name: latency}":                      "{name: other}",
		"{templateName: latency}]}\n":          "{templateName: latency, clusterScope: true}]}\n",
		"spec:\n  metrics:\n    - name: p":     "spec:\n  args: [{name: needed}]\n  metrics:\n    - name: p",
		"postPromotionAnalysis: {templates: [": "postPromotionAnalysis: {templates: [{templateName: absent}, ",
		"previewReplicaCount: 1":               "autoPromotionEnabled: false",
	} {
		if !importOne(sample(t, "bluegreen", old, changed), Options{}).StackSet.Spec.Release.Steps[0].Approve {
			t.Errorf("with %q the preview waits for nobody", changed)
		}
	}
	result := importOne(sample(t, "canary", "result[0] <= 1", "odd(result)"), Options{})
	for i, step := range result.StackSet.Spec.Release.Steps {
		if !step.Approve {
			t.Errorf("without the background analysis, step %d waits for nobody", i)
		}
	}
}

func TestConditions(t *testing.T) {
	for _, test := range []struct {
		expr string
		web  bool
		want string
	}{
		{"result[0]>=0.95", false, "results[0] >= 0.95"},
		{"result == 1 or result < -2", false, "result == 1.0 || result < -2.0"},
		{"result[0] < {{args.max-rate}}", false, `results[0] < double(args["max-rate"])`},
		{"result.data.state == 'ok' && result.n > 3", true, "result.data.state == 'ok' && result.n > 3.0"},
		{"result == {{args.wanted}}", true, ""},
		{`result == "up and running"`, true, ""},
		{"result[0] > 1", true, ""},
		{"result[1] > 1", false, ""},
		{"result[0] > 1 / 2", false, ""},
		{"result[0] > 010", false, ""},
		{"default(result[0], 0) < 1", false, ""},
		{"(result < 1 || result > 2) && result < 3", false, ""},
	} {
		if got, certain := translateCondition(test.expr, test.web); got != test.want || certain != (test.want != "") {
			t.Errorf("%s: got %q, %t, want %q", test.expr, got, certain, test.want)
		}
	}
}

func TestAFieldOfANewerClusterIsListed(t *testing.T) {
	documents := sample(t, "cloneset", `image: "worker:2"`, `image: "worker:2", novelty: 1`)
	source := &Source{objects: map[*Kind][]*object{}, list: func(kind *Kind) ([]document.Document, error) {
		return map[*Kind][]document.Document{cloneSets: documents}[kind], nil
	}}
	target := must(ParseTarget("CloneSets.apps.kruise.io/worker"))
	got := must(Import(source, Options{Target: target, Version: "v1"})).Results[0].Omissions
	want := Omission{"CloneSet/worker", "spec.template.spec.containers[0].novelty", noCounterpart}
	if !slices.Contains(got, want) {
		t.Errorf("got %v", got)
	}
}
