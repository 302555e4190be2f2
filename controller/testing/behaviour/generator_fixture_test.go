package behaviour_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/randfill"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/istio"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// oddName is the name of every generated StackSet.
const oddName = "odd"

// generator makes objects that the CRDs accept, and mangles live ones. It ignores most enums and patterns,
// so it also makes some that they refuse. Values come from short lists, so that names meet and repeat.
// Its oddness is how often a value is an unusual one.
type generator struct {
	*rand.Rand
	filler  *randfill.Filler
	oddness float64
}

func oneOf[T any](g *generator, values ...T) T { return values[g.IntN(len(values))] }

// usually returns the first value, or as often as the generator is odd, one of the others.
func usually[T any](g *generator, usual T, odd ...T) T {
	if g.odd() {
		return oneOf(g, odd...)
	}
	return usual
}

func (g *generator) odd() bool { return g.Float64() < g.oddness }

func filled[T any](g *generator) (value T) {
	g.filler.Fill(&value)
	return value
}

// nested is filled for use inside the filler's own functions, which hold its lock.
func nested[T any](c randfill.Continue) (value T) {
	c.Fill(&value)
	return value
}

func (g *generator) text() string {
	return oneOf(g,
		"", " ", "a", "http", "80", "/", "true", "central", "-1", "0s", "-5m", "2562047h", "fwd", "forward", "null",
		"{}", "odd", "odd-v1", "odd-v2", "odd-v1-config", "odd-v1-traffic-segment", "app-v1", "odd.example.org",
		"example.org", "%s%d", "a\nb\x1b[2J\x00", `"),&&`, "日本語", strings.Repeat("é", 700), "TrafficSegment(",
		"TrafficSegment(0.2, 0.7)", "TrafficSegment(0, 1)", "TrafficSegment(NaN, 2)",
		`{"odd-v1":1e308,"odd-v2":1e308}`, `{"odd-v1":-1,"odd-v2":0.001}`,
		`{"labels":["stackset"],"annotations":[""]}`, "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z",
	)
}

func (g *generator) key() string {
	return oneOf(g,
		"a", "stackset", "stack-version", "application", keyMode, keyPrescale, keyResetDelay, keyForward,
		keyGeneration, keyPredicate, keyWeights, "zalando.org/skipper-backend", "metric-config.a",
		v1.AnnotationManagedKeys, v1.AnnotationTemplateHash, v1.AnnotationSegmentChanged, v1.AnnotationUpdated,
		v1.AnnotationRestartedAt,
	)
}

func (g *generator) version() string {
	return usually(g, oneOf(g, "v1", "v2", "v3"), "v1.2", "traffic-segment", "v1-traffic-segment", "0",
		strings.Repeat("v", 60))
}

func (g *generator) hosts(c randfill.Continue) []string {
	hosts := append([]string{usually(g, "odd.example.org", g.text())}, usually(g, nil, nested[[]string](c))...)
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.oddness = oneOf(g, 0.1, 0.25, 0.6)
	g.filler = randfill.NewWithSeed(g.Int64()).NilChance(0.3).NumElements(0, 3).Funcs(
		func(s *string, _ randfill.Continue) { *s = g.text() },
		func(n *int32, _ randfill.Continue) {
			*n = usually(g, 1+g.Int32N(5), 0, -1, 80, math.MaxInt32, math.MinInt32)
		},
		func(n *int64, _ randfill.Continue) { *n = usually(g, g.Int64N(60), -1, math.MaxInt64, math.MinInt64) },
		func(n *int, _ randfill.Continue) { *n = usually(g, 80, 0, -1, 1, 1<<32+80, math.MaxInt, math.MinInt) },
		// The reference's CRDs allow negative weights.
		func(w *v1.Weight, _ randfill.Continue) {
			*w = usually(g, v1.Weight(g.IntN(100)), 0, -1, 0.004, 28.999999999999996, math.MaxFloat64,
				math.SmallestNonzeroFloat64)
		},
		func(port *intstr.IntOrString, c randfill.Continue) {
			*port = usually(g, intstr.FromInt32(80), intstr.FromInt32(nested[int32](c)), intstr.FromString(g.text()))
		},
		func(q *resource.Quantity, _ randfill.Continue) {
			*q = resource.MustParse(usually(g, "10", "0", "-1", "1n", "1000m", "8Ei", "1e100"))
		},
		func(at *metav1.Time, _ randfill.Continue) {
			*at = metav1.Date(oneOf(g, 1970, 2026, 9999), 1, 1, 0, 0, 0, 0, time.UTC)
		},
		func(m *map[string]string, _ randfill.Continue) {
			for *m = map[string]string{}; g.odd(); {
				(*m)[g.key()] = g.text()
			}
		},
		func(pod *corev1.PodTemplateSpec, c randfill.Continue) {
			*pod = sim.NewApp().Spec.StackTemplate.Spec.PodTemplate
			c.Fill(&pod.Labels)
			c.Fill(&pod.Annotations)
			pod.Spec.Containers = usually(g, pod.Spec.Containers, []corev1.Container{},
				[]corev1.Container{{Ports: nested[[]corev1.ContainerPort](c)}, {}})
		},
		func(kind *v1.MetricType, _ randfill.Continue) {
			*kind = oneOf[v1.MetricType](g, "CPU", "Memory", "AmazonSQS", "PodJSON", "Ingress", "RouteGroup", "ZMON",
				"ScalingSchedule", "ClusterScalingSchedule", "RequestsPerSecond", "Pods", "Object", "External")
		},
		func(raw *runtime.RawExtension, _ randfill.Continue) {
			raw.Raw = []byte(
				oneOf(g, `{}`, `{"type":"InPlaceIfPossible"}`, `{"partition":"50%","paused":true}`, `{"type":[1],"metadata":7}`),
			)
		},
		func(fields *metav1.FieldsV1, _ randfill.Continue) { *fields = *metav1.NewFieldsV1("{}") },
		func(d *metav1.Duration, _ randfill.Continue) {
			d.Duration = usually(g, time.Minute, 0, time.Millisecond, 999_999*time.Hour)
		},
		func(step *v1.Step, c randfill.Continue) {
			c.FillNoCustom(step)
			step.Replicas = usually(g, nil, step.Replicas, new(intstr.FromString("50%")), new(intstr.FromString("9999%")))
			step.Match, step.Mirror = usually(g, nil, step.Match), usually(g, 0, step.Mirror)
		},
		func(release *v1.Release, c randfill.Continue) {
			c.FillNoCustom(release)
			release.Autoscaling = oneOf(g, "", v1.AutoscalingFloor, v1.AutoscalingHold)
			release.MaxSurge = usually(g, nil, release.MaxSurge)
			release.Split = oneOf(g, "", "", "", v1.SplitReplicas)
			release.Sticky = usually(g, oneOf(g, nil, &v1.Sticky{}), release.Sticky)
			release.Health, release.Watch = usually(g, nil, release.Health), usually(g, nil, release.Watch)
			release.Analysis = usually(g, nil, release.Analysis)
			release.Steps = usually(g, g.soundSteps(), release.Steps)
		},
		func(a *v1.Application, c randfill.Continue) {
			c.FillNoCustom(a)
			a.Workload, a.CloneSet = usually(g, "", v1.WorkloadDeployment, v1.WorkloadCloneSet), usually(g, nil, a.CloneSet)
			a.Service, a.ConfigurationResources = usually(g, nil, a.Service), usually(g, nil, a.ConfigurationResources)
			a.Group = usually(g, nil, a.Group)
			sound := &v1.DisruptionBudget{MaxUnavailable: new(intstr.FromInt32(1))}
			a.DisruptionBudget = usually(g, oneOf(g, nil, sound), a.DisruptionBudget)
			if a.Autoscaler != nil && !g.odd() {
				a.Autoscaler.MaxReplicas, a.Autoscaler.Metrics = 10, nil
			}
		},
		func(r *v1.Routing, c randfill.Continue) {
			c.FillNoCustom(r)
			r.ExternalIngress = usually(g, nil, r.ExternalIngress)
			if r.HTTPRoute = oneOf(g, nil, r.HTTPRoute); r.HTTPRoute != nil {
				r.HTTPRoute.ParentRefs = usually(g, []gwv1.ParentReference{{Name: "public"}}, r.HTTPRoute.ParentRefs)
				r.HTTPRoute.BackendPort = usually(g, 80, r.HTTPRoute.BackendPort)
				r.HTTPRoute.Rules = usually(g, nil, r.HTTPRoute.Rules)
			}
			if r.GRPCRoute = oneOf(g, nil, nil, r.GRPCRoute); r.GRPCRoute != nil {
				sound := &v1.GRPCRoute{ParentRefs: []gwv1.ParentReference{{Name: "public"}}, BackendPort: 80}
				sound.Rules = usually(g, nil, r.GRPCRoute.Rules)
				r.GRPCRoute = usually(g, sound, r.GRPCRoute)
			}
			if r.VirtualService = oneOf(g, nil, nil, r.VirtualService); r.VirtualService != nil {
				r.VirtualService = usually(g, &v1.VirtualService{Hosts: []string{oddName}, BackendPort: 80}, r.VirtualService)
			}
			if r.Ingress != nil {
				r.Ingress.Hosts = g.hosts(c)
				g.temperIngress(r.Ingress)
			}
			if group := r.RouteGroup; group != nil {
				group.Hosts, group.AdditionalBackends = g.hosts(c), usually(g, nil, group.AdditionalBackends)
				group.Routes = append(usually(g, nil, group.Routes), rgv1.RouteGroupRouteSpec{PathSubtree: "/"})
			}
		},
		func(entry *v1.DesiredTraffic, c randfill.Continue) {
			entry.StackName = usually(g, oddName+"-"+g.version(), g.text())
			c.Fill(&entry.Weight)
		},
		func(spec *v1.StackSetSpec, c randfill.Continue) {
			c.FillNoCustom(spec)
			spec.StackTemplate.Spec.Version, spec.TrafficPrecision = g.version(), g.Int32N(3)
			spec.Release, spec.Service = oneOf(g, nil, spec.Release), oneOf(g, nil, spec.Service)
			spec.WorkloadRef = usually(g, nil, nil, nil, spec.WorkloadRef) // It names nothing, and so stalls all else.
			g.temperRouters(spec)
			if spec.Replicas = oneOf(g, nil, spec.Replicas); spec.Replicas != nil {
				spec.StackTemplate.Spec.Autoscaler = usually(g, nil, spec.StackTemplate.Spec.Autoscaler)
			}
			spec.StackLifecycle.Limit = oneOf(g, nil, ptr.To[int32](1), ptr.To[int32](math.MaxInt32))
			spec.StackLifecycle.DrainSeconds = usually(g, nil, ptr.To[int32](0), ptr.To[int32](math.MaxInt32))
		},
		func(split *v1.Split, _ randfill.Continue) { *split = oneOf(g, "", v1.SplitReplicas) },
		func(edits *v1.RouteEdits, _ randfill.Continue) {
			*edits = oneOf(g, "", v1.RouteEditsNewStacks, v1.RouteEditsAllStacks, v1.RouteEditsAllStacks)
		},
		func(service *v1.SharedService, c randfill.Continue) {
			c.FillNoCustom(service)
			*service = usually(g, v1.SharedService{Name: oneOf(g, "", "odd-front"), Split: service.Split}, *service)
		},
		func(occasion *v1.Occasion, _ randfill.Continue) { *occasion = oneOf(g, model.Occasions()...) },
		func(n *v1.Notification, c randfill.Continue) {
			c.FillNoCustom(n)
			n.To = append(n.To, "a")
		},
		// Conditions are the controller's own, and the schema is strict about them.
		func(*v1.Observation, randfill.Continue) {},
	)
	return g
}

// soundSteps returns steps that share the traffic, and may wait for a person.
func (g *generator) soundSteps() []v1.Step {
	match := []v1.Match{{Headers: []v1.ValueMatch{{Name: "x-canary", Value: "1"}}}}
	return []v1.Step{
		{Weight: new(v1.Weight(25)), Match: oneOf(g, nil, nil, match)},
		{Weight: new(v1.Weight(50)), Approve: oneOf(g, false, true)},
	}
}

// temperIngress makes most fields of a random block sound.
func (g *generator) temperIngress(block *v1.Ingress) {
	paths := []v1.IngressPath{{Path: "/"}, {Path: "/api", PathType: networkingv1.PathTypePrefix}}
	if block.Paths = usually(g, oneOf(g, nil, paths), block.Paths); block.Paths == nil {
		block.Path = usually(g, "/", block.Path)
	} else {
		block.Path = usually(g, "", block.Path)
	}
	tls := []networkingv1.IngressTLS{{Hosts: []string{"odd.example.org"}, SecretName: "odd"}}
	block.TLS = usually(g, oneOf(g, nil, tls), block.TLS)
	block.ClassName = usually(g, oneOf(g, "", "skipper"), block.ClassName)
}

// temperRouters usually takes the routers away that a split by pod counts does not go with.
func (g *generator) temperRouters(spec *v1.StackSetSpec) {
	workers := spec.Release != nil && spec.Release.Split != ""
	if (workers || spec.Service != nil && spec.Service.Split != "") && !g.odd() {
		spec.Routing = v1.Routing{}
		if spec.Release != nil {
			spec.Release.Sticky = nil
		}
		if workers {
			spec.Service = nil
		}
	}
}

func (g *generator) stackSet() *v1.StackSet {
	set := &v1.StackSet{Spec: filled[v1.StackSetSpec](g)}
	set.Name, set.Labels, set.Annotations = oddName, filled[map[string]string](g), filled[map[string]string](g)
	oneOf(g, inSegmentMode, inCentralMode, prescaled, sim.Annotated("a", ""))(set)
	return set
}

// inheritRefusedStack lets the controller try to make the template's Stack, and makes it by hand if it does not.
// The controller refuses most generated templates, but has to cope with the same Stacks when it inherits them.
func inheritRefusedStack(s *sim.Simulation) {
	s.Step()
	stack := stackOf(sim.Get[*v1.StackSet](s.Cluster, oddName))
	if sim.Get[*v1.Stack](s.Cluster, stack.Name) == nil {
		s.Put(stack)
	}
}

// victim returns a copy of the generated StackSet or of one of its objects.
func (g *generator) victim(s *sim.Simulation) model.Object {
	var theirs model.Objects
	for _, obj := range s.All() {
		if strings.HasPrefix(obj.GetName(), oddName) {
			theirs = append(theirs, obj)
		}
	}
	victim, _ := oneOf(g, theirs...).DeepCopyObject().(model.Object)
	return victim
}

// disturb does one thing to the generated StackSet or to its objects.
func (g *generator) disturb(s *sim.Simulation) {
	set, victim := sim.Get[*v1.StackSet](s.Cluster, oddName).DeepCopy(), g.victim(s)
	switch g.IntN(9) {
	case 0:
		replacement := g.stackSet()
		replacement.Status = set.Status // The API server keeps it.
		s.Put(replacement)
		inheritRefusedStack(s)
	case 1, 2:
		set.Spec.StackTemplate.Spec.Version, set.Spec.Traffic = g.version(), filled[[]v1.DesiredTraffic](g)
		s.Put(set)
		inheritRefusedStack(s)
	case 3:
		stack, version := &v1.Stack{Spec: filled[v1.StackSpec](g), Status: filled[v1.StackStatus](g)}, g.version()
		stack.Name, stack.OwnerReferences = oddName+"-"+version, []metav1.OwnerReference{model.Reference(set)}
		stack.Labels = usually(g, map[string]string{"stackset": oddName, "stack-version": version}, nil)
		s.Put(stack)
	case 4:
		if kind := model.KindOf(victim); kind != model.KindStackSet {
			s.Delete(kind, victim.GetName())
		}
	case 5: // An edit of the routes and the size that comes with no version.
		edit := g.stackSet()
		set.Spec.Routing, set.Spec.Service, set.Spec.Replicas = edit.Spec.Routing, edit.Spec.Service, edit.Spec.Replicas
		s.Put(set)
	default:
		g.mangle(victim)
		s.Put(victim)
	}
}

func (g *generator) mangle(obj model.Object) {
	if g.IntN(2) == 0 {
		annotations := change.Overlay(obj.GetAnnotations(), map[string]string{g.key(): g.text()})
		for _, key := range slices.Sorted(maps.Keys(annotations)) {
			annotations[key] = usually(g, annotations[key], g.text())
		}
		obj.SetAnnotations(usually(g, annotations, nil))
		obj.SetLabels(usually(g, obj.GetLabels(), nil))
		return
	}
	switch obj := obj.(type) {
	case *v1.StackSet:
		obj.Status = filled[v1.StackSetStatus](g)
		if record := obj.Status.Notifications; record != nil {
			record.UID = usually(g, obj.UID, record.UID)
		}
	case *v1.Stack:
		obj.Spec, obj.Status = usually(g, obj.Spec, filled[v1.StackSpec](g)), filled[v1.StackStatus](g)
	case *appsv1.Deployment:
		obj.Spec.Replicas, obj.Spec.Template = new(oneOf[int32](g, 0, 7, math.MaxInt32)), filled[corev1.PodTemplateSpec](g)
	case *corev1.Service:
		obj.Spec = filled[corev1.ServiceSpec](g)
	case *autoscalingv2.HorizontalPodAutoscaler:
		obj.Spec.Metrics = filled[[]autoscalingv2.MetricSpec](g)
		obj.Spec.Behavior = filled[*autoscalingv2.HorizontalPodAutoscalerBehavior](g)
	case *networkingv1.Ingress:
		obj.Spec = filled[networkingv1.IngressSpec](g)
	case *rgv1.RouteGroup:
		obj.Spec = filled[rgv1.RouteGroupSpec](g)
	case *gwv1.HTTPRoute:
		obj.Spec = filled[gwv1.HTTPRouteSpec](g)
	case *gwv1.GRPCRoute:
		obj.Spec = filled[gwv1.GRPCRouteSpec](g)
	case *istio.VirtualService:
		obj.Spec.Hosts, obj.Spec.HTTP = filled[[]string](g), []istio.Entry{{Route: filled[[]istio.Target](g)}}
	}
}
