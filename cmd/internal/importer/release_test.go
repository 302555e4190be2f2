package importer

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/cmd/internal/forecast"
	"github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// released has an input of each shape that a releaser can have, and what must move its requests or its work.
var released = []struct {
	name, sample string
	edits        []string
	options      Options
	want         string
}{
	{name: "Argo with Skipper", sample: "canary", want: "ingress service"},
	{name: "Argo, blue-green", sample: "bluegreen", want: "service"},
	{name: "Argo, blue-green without its Service", sample: "bluegreen", edits: noService, want: "service"},
	{name: "Argo, a worker", sample: "worker", want: "workers"},
	{name: "Argo, a worker with an autoscaler", sample: "worker", edits: kedaToHPA, want: "workers"},
	{name: "Argo, a worker with no steps", sample: "worker", edits: []string{"steps:", "unread:"}, want: "workers"},
	{name: "Argo with no router", sample: "nginx", edits: noRouter, want: "split"},
	{name: "Argo, a worker with no surge", sample: "worker", edits: noSurge, want: "workers rounds"},
	{name: "Argo with no router or surge", sample: "nginx", edits: append(noSurge, noRouter...), want: "split rounds"},
	{name: "Argo with a router, which ignores the surge", sample: "nginx", edits: noSurge, want: "split"},
	{name: "Argo with NGINX", sample: "nginx", want: "split"},
	{name: "Argo with NGINX and a Gateway", sample: "nginx", options: Options{Gateway: "a/b"}, want: "httpRoute service"},
	{name: "Argo with ALB", sample: "alb", want: "httpRoute service"},
	{name: "Argo with ALB and no host", sample: "alb", edits: noHost, want: "httpRoute service"},
	{name: "Argo with ALB, kept", sample: "alb", options: Options{Ingress: IngressKeep}, want: "split"},
	{name: "Argo with ALB and ping-pong", sample: "alb", edits: pingPong, want: "httpRoute service"},
	{name: "Argo with Istio", sample: "istio", want: "virtualService service"},
	{name: "Argo with Istio's mesh", sample: "istio", edits: meshOnly, want: "virtualService service"},
	{name: "Argo with Istio, spelt otherwise", sample: "istio", edits: otherSpelling, want: "virtualService service"},
	{name: "Argo with Istio and no route", sample: "istio", edits: noVirtualService, want: "virtualService service"},
	{name: "Argo with a shared VirtualService", sample: "istio", edits: otherBackend, want: "split"},
	{name: "Argo with another router", sample: "istio", edits: otherRouter, want: "httpRoute service"},
	{name: "Argo with gRPC", sample: "grpc", want: "grpcRoute service"},
	{name: "Flagger with Istio", sample: "flagger", want: "virtualService service"},
	{name: "Flagger with Linkerd", sample: "flagger", edits: []string{"r: istio", "r: linkerd"}, want: "split"},
	{name: "Flagger, blue-green", sample: "flagger", edits: []string{"r: istio", "r: kubernetes"}, want: "service"},
	{name: "Flagger with a mirror", sample: "flagger", edits: mirroring, want: "virtualService service"},
	{name: "Flagger with a Gateway", sample: "flagger-gateway", want: "httpRoute service"},
	{name: "Kruise with a Gateway", sample: "kruise", want: "httpRoute service"},
	{name: "Kruise, blue-green", sample: "kruise", edits: []string{"canary:", "blueGreen:"}, want: "httpRoute service"},
	{name: "Kruise in batches", sample: "kruise-batches", want: "split"},
	{name: "Kruise, a worker", sample: "kruise-batches", edits: noService, want: "workers"},
}

// These are pairs of an old text and a new one.
var (
	noService        = []string{"v1\nkind: Service", "v1\nkind: ConfigMap"}
	noSurge          = []string{"      steps:", "      maxSurge: 0\n      steps:"}
	noVirtualService = []string{"kind: VirtualService", "kind: Sidecar"}
	noHost           = []string{"host: tickets.example.org\n      ", ""}
	meshOnly         = []string{"  gateways: [mesh, edge/public]\n", ""}
	otherBackend     = []string{"{host: rates-next}", "{host: legacy}"}
	otherRouter      = append([]string{"istio: {", "apisix: {"}, noVirtualService...)
	mirroring        = []string{"maxWeight: 60", "maxWeight: 60\n    mirror: true"}
	pingPong         = []string{
		"stableService: tickets-stable\n      canaryService: tickets-next",
		"pingPong: {pingService: tickets-stable, pongService: tickets-next}",
	}
	otherSpelling = []string{
		"edge/public", "public.edge.svc.cluster.local", "timeout: 5s", "timeout: 0s", "5xx", `"5xx, reset"`,
		"{host: rates,", "{host: rates.shop.svc.cluster.local,",
		"    - name: main\n", "    - match: [{name: all}]\n      route: [{destination: {host: rates}}]\n    - name: main\n",
	}
	noRouter = []string{
		"      stableService: wiki\n      canaryService: wiki-next\n", "",
		"      trafficRouting: {nginx: {stableIngress: wiki}}\n", "",
	}
	kedaToHPA = []string{
		"keda.sh/v1alpha1\nkind: ScaledObject", "autoscaling/v1\nkind: HorizontalPodAutoscaler",
		"minReplicaCount: 2\n  triggers:", "maxReplicas: 8\n  #",
	}
)

// movers names the fields of a StackSet that move requests or work.
func movers(spec *v1.StackSetSpec) string {
	var names []string
	add := func(name string, set bool) {
		if set {
			names = append(names, name)
		}
	}
	add("ingress", spec.Ingress != nil)
	add("httpRoute", spec.HTTPRoute != nil)
	add("grpcRoute", spec.GRPCRoute != nil)
	add("virtualService", spec.VirtualService != nil)
	add("externalIngress", spec.ExternalIngress != nil)
	add("service", spec.Service != nil && spec.Service.Split == "")
	add("split", spec.Service != nil && spec.Service.Split != "")
	add("workers", spec.Release.Split != "")
	add("rounds", spec.Release.MaxUnavailable != nil)
	return strings.Join(names, " ")
}

// plan fails the test unless a manifest fits the CRDs, and the planner has nothing against it.
func plan(t *testing.T, manifest string) {
	t.Helper()
	options := simulation.DefaultOptions()
	options.Endpoints = nil
	report := must(forecast.Run(t.Context(), forecast.Request{
		Paths: []string{document.Stdin}, Stdin: strings.NewReader(manifest), Namespace: "shop", Options: options,
	}))
	if !report.Valid {
		t.Fatalf("%+v in\n%s", report.Problems, manifest)
	}
}

func TestEverySampleIsValid(t *testing.T) {
	for _, path := range samples() {
		plan(t, must(convert(must(document.Read(path, nil)), Options{})))
	}
}

func TestEveryImportedReleaseRuns(t *testing.T) {
	for _, test := range released {
		t.Run(test.name, func(t *testing.T) {
			test.options.Name = simulation.App
			result := importOne(sample(t, test.sample, test.edits...), test.options)
			manifest := must((&Batch{Results: []*Result{result}}).Manifest())
			if got := movers(&result.StackSet.Spec); got != test.want {
				t.Fatalf("it has %q, want %q in\n%s", got, test.want, manifest)
			}
			plan(t, manifest)
			runRelease(t, result)
		})
	}
}

// runRelease approves a second version through all steps, and checks that each weight is reached on the way.
func runRelease(t *testing.T, result *Result) {
	t.Helper()
	spec := &result.StackSet.Spec
	s := deploy(result)
	wait := func(d time.Duration) {
		t.Helper()
		if err := errors.Join(s.Wait(d), s.Err()); err != nil {
			t.Fatal(err)
		}
	}
	wait(time.Minute)
	s.Change(simulation.Version("v2"))
	for i, step := range spec.Release.Steps {
		wait(time.Minute)
		if status := s.Release(); int(status.Step) != i+1 || status.Reason != v1.ReasonAwaitingApproval {
			t.Fatalf("step %d is not reached: %+v", i+1, conditions(s))
		}
		if step.Weight != nil && *step.Weight > 0 && step.Experiment == nil {
			checkShare(t, s, spec, *step.Weight)
		}
		s.Command(release.Approve, "v2")
	}
	wait(time.Hour)
	if status := s.Release(); status.Stable != "app-v2" || s.Size("app-v1") != 0 || s.Size("app-v2") == 0 {
		t.Fatalf("the release does not end: %+v", conditions(s))
	}
	if spec.Service != nil {
		got := simulation.Get[*corev1.Service](s.Cluster, spec.Service.Name).Spec.Selector
		if got[v1.LabelStackVersion] != "v2" {
			t.Errorf("the Service selects %v", got)
		}
	}
}

// deploy applies an import to a simulated cluster. So that the test can look at each step, all wait for approval and
// for nothing else, and a Job that passes stands in for the servers that the metrics ask.
func deploy(result *Result) *simulation.Simulation {
	s := simulation.New(simulation.Config{Options: simulation.DefaultOptions()})
	job := &batchv1.JobSpec{}
	job.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	job.Template.Spec.Containers = []corev1.Container{{Name: "check", Image: "check"}}
	for _, template := range result.Templates {
		template.Spec.Metrics = []v1.AnalysisMetric{{Name: "check", Job: job}}
		s.Put(&template)
	}
	set := result.StackSet.DeepCopy()
	for i := range set.Spec.Release.Steps {
		step := &set.Spec.Release.Steps[i]
		step.Approve, step.Wait = true, nil
		for j := range step.Analysis {
			step.Analysis[j].ClusterScope = false // All simulated objects are in one namespace.
		}
		if step.Experiment != nil {
			step.Experiment.Duration = simulation.For(time.Second)
		}
	}
	s.Put(set)
	return s
}

func checkShare(t *testing.T, s *simulation.Simulation, spec *v1.StackSetSpec, want v1.Weight) {
	t.Helper()
	stable, candidate := int(s.Size("app-v1")), int(s.Size("app-v2"))
	switch movers(spec) {
	case "split":
		behind := s.Behind(spec.Service.Name)
		stable, candidate = behind["v1"], behind["v2"]
	case "workers":
	default:
		if got := s.Reported()["v2"]; got != want {
			t.Errorf("the routes carry %v, want %v", got, want)
		}
		return
	}
	onePod := 100 / float64(stable+candidate)
	if candidate == 0 || math.Abs(float64(candidate)*onePod-float64(want)) >= onePod {
		t.Errorf("%d old and %d new pods take work at the weight %v", stable, candidate, want)
	}
}

func conditions(s *simulation.Simulation) (texts []string) {
	for _, condition := range simulation.Get[*v1.StackSet](s.Cluster, simulation.App).Status.Conditions {
		texts = append(texts, condition.Reason+": "+condition.Message)
	}
	return texts
}
