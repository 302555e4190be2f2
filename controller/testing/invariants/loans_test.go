package invariants

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAWorkloadsFieldsComeBack(t *testing.T) {
	type workload = appsv1.Deployment
	// borrow has us take the hold. before spoils the user's Deployment, and after the write.
	borrow := func(before, after func(*workload)) func(*cluster) {
		return func(c *cluster) {
			d := shop()
			before(d)
			c.they.put(d, own("a", 4))
			c.refer(v1.WorkloadDeployment)
			edit(c.we, d, func(d *workload) {
				hold(d)
				after(d)
			})
		}
	}
	writes := func(change func(*workload)) func(*cluster) {
		return held(func(c *cluster) { edit(c.we, shop(), change) })
	}
	asItIs := func(*workload) {}
	const lost, unreleased = "FieldsComeBack: loses the user's spec.paused", "FieldsComeBack: does not release"
	run(t, map[string]scenario{
		"the hold":          {play: borrow(asItIs, asItIs)},
		"without the label": {play: borrow(func(d *workload) { d.Labels = nil }, asItIs), want: unreleased},
		"for another StackSet": {
			play: borrow(func(d *workload) { d.Labels[v1.LabelReleasedBy] = "x" }, asItIs), want: unreleased,
		},
		"without a StackSet": {want: unreleased, play: func(c *cluster) {
			c.they.put(shop())
			edit(c.we, shop(), hold)
		}},
		"without marks":    {play: borrow(asItIs, func(d *workload) { unmark(d) }), want: "HandsOff: no Stack"},
		"without a record": {play: borrow(asItIs, func(d *workload) { lend(d, "Deployment/shop") }), want: lost},
		"with a wrong one": {play: borrow(func(d *workload) { d.Spec.Paused = true }, asItIs), want: lost},
		"the template": {
			play: writes(func(d *workload) { d.Spec.Template = templateOf("b") }), want: "FieldsComeBack: changes spec.template",
		},
		"the replicas": {
			play: writes(func(d *workload) { d.Spec.Replicas = new(int32(5)) }), want: "FieldsComeBack: changes spec.replicas",
		},
		"a label": {
			play: writes(func(d *workload) { d.Labels["team"] = "x" }), want: "FieldsComeBack: changes metadata.labels.team",
		},
		"a fence":               {play: writes(func(d *workload) { d.Annotations[v1.AnnotationFence] = "1" })},
		"a record that is lost": {play: writes(func(d *workload) { unmark(d) }), want: lost},
		"marks that stay": {want: "FieldsComeBack: leaves its annotations", play: writes(func(d *workload) {
			d.Spec.Paused = false
			delete(d.Labels, v1.LabelBorrowedBy)
		})},
		"a repair that forgets the user's new value": {
			want: `FieldsComeBack: spec.replicas, which was "9"`,
			play: cloning(1, func(c *cluster) {
				c.partition(5, 4)
				edit(c.they, shopClones(), func(m *manifest) { setField(m, int64(9), "spec", "replicas") })
				c.partition(5, 4)
			}),
		},
	})
}

func TestAnAutoscalersFieldsComeBack(t *testing.T) {
	type hpa = autoscalingv2.HorizontalPodAutoscaler
	const up = "spec.behavior.scaleUp.selectPolicy"
	still := func(target string, spoil func(*hpa)) func(*cluster) {
		return held(func(c *cluster) {
			users := &hpa{ObjectMeta: meta("HorizontalPodAutoscaler", "shop")}
			users.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: target}
			c.they.put(users)
			edit(c.we, users, func(h *hpa) {
				rules := &autoscalingv2.HPAScalingRules{SelectPolicy: new(autoscalingv2.DisabledPolicySelect)}
				h.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: rules}
				lend(h, "Deployment/shop", up, "", "Disabled")
				spoil(h)
			})
		})
	}
	paused := func(fields ...string) func(*cluster) {
		return held(func(c *cluster) {
			users := &manifest{Object: map[string]any{"kind": "ScaledObject"}}
			users.SetNamespace("ns")
			setField(users, "shop", "spec", "scaleTargetRef", "name")
			c.they.put(users)
			edit(c.we, users, func(m *manifest) {
				m.SetAnnotations(map[string]string{"autoscaling.keda.sh/paused": "true"})
				lend(m, "Deployment/shop", fields...)
			})
		})
	}
	run(t, map[string]scenario{
		"an HPA is held": {play: still("shop", func(*hpa) {})},
		"and gets the API server's defaults": {play: still("shop", func(h *hpa) {
			h.Spec.Behavior.ScaleDown = &autoscalingv2.HPAScalingRules{
				SelectPolicy: new(autoscalingv2.MaxChangePolicySelect),
				Policies:     []autoscalingv2.HPAScalingPolicy{{Type: "Percent", Value: 100, PeriodSeconds: 15}},
			}
		})},
		"another workload's": {play: still("other", func(*hpa) {}), want: "FieldsComeBack: does not go with"},
		"its maximum, with no record": {
			play: still("shop", func(h *hpa) { h.Spec.MaxReplicas = 8 }), want: "FieldsComeBack: user's spec.maxReplicas",
		},
		"its window": {
			play: still("shop", func(h *hpa) { h.Spec.Behavior.ScaleUp.StabilizationWindowSeconds = new(int32(9)) }),
			want: "FieldsComeBack: changes spec.behavior.scaleUp.stabilizationWindowSeconds",
		},
		"a ScaledObject is paused": {play: paused("metadata.annotations[autoscaling.keda.sh/paused]", "", "true")},
		"with no record":           {play: paused(), want: "FieldsComeBack: loses the user's metadata.annotations"},
	})
}

func TestAServicesSelectorComesBack(t *testing.T) {
	pinned := func(change func(*corev1.Service)) func(*cluster) {
		return stepping(1, func(c *cluster) { edit(c.we, shopService(), change) })
	}
	outlasting := func(selector map[string]string) func(*cluster) {
		return func(c *cluster) {
			taken := shopService()
			lend(taken, "Deployment/shop")
			taken.Spec.Selector[revisionLabel] = "a"
			taken.Annotations[v1.AnnotationSharedService] = "app"
			taken.Annotations[v1.AnnotationBorrowed] = `{"selector":{"app":"shop"}}`
			taken.OwnerReferences = []metav1.OwnerReference{controlledBy("Deployment", "shop")}
			c.they.put(taken)
			returned := shopService()
			returned.Spec.Selector = selector
			c.we.put(returned)
		}
	}
	run(t, map[string]scenario{
		"given back":        {play: stepping(1, (*cluster).unpin)},
		"with the pin left": {play: pinned(func(s *corev1.Service) { unmark(s) }), want: "FieldsComeBack: loses"},
		"another key": {
			play: pinned(func(s *corev1.Service) { s.Spec.Selector["app"] = "x" }), want: "FieldsComeBack: spec.selector.app",
		},
		"one that is not named": {want: "FieldsComeBack: does not go with", play: held(func(c *cluster) {
			other := &corev1.Service{ObjectMeta: meta("Service", "other")}
			c.they.put(other)
			edit(c.we, other, func(s *corev1.Service) { lend(s, "Deployment/shop") })
		})},
		"one that outlasts its StackSet": {play: outlasting(shopLabels())},
		"and without its selector":       {play: outlasting(nil), want: "FieldsComeBack: the selector that it had"},
	})
}
