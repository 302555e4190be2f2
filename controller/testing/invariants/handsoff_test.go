package invariants

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHandsOff(t *testing.T) {
	hpa := func(owners ...metav1.OwnerReference) *autoscalingv2.HorizontalPodAutoscaler {
		return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: meta("HPA", "a", owners...)}
	}
	configMap := func(name, data string, owners ...metav1.OwnerReference) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: meta("ConfigMap", name, owners...), Data: map[string]string{"k": data}}
	}
	secret := func(data string, owners ...metav1.OwnerReference) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: meta("Secret", "a-secret", owners...), Data: map[string][]byte{"k": []byte(data)}}
	}
	// rewrite has us replace found with next, or delete it if next is nil.
	rewrite := func(found, next object) func(c *cluster) {
		return func(c *cluster) {
			c.start(viaIngress)
			edit(c.they, theStack("a"), func(s *v1.Stack) {
				s.Spec.ConfigurationResources = []v1.ConfigurationResource{
					{ConfigMapRef: &corev1.LocalObjectReference{Name: "a-config"}},
					{SecretRef: &corev1.LocalObjectReference{Name: "a-secret"}},
				}
			})
			c.they.put(found)
			if next == nil {
				c.we.delete(found)
			} else {
				c.we.put(next)
			}
		}
	}
	editSet := func(change func(*v1.StackSet)) func(c *cluster) {
		return func(c *cluster) {
			c.start(viaIngress)
			edit(c.we, theSet(), change)
		}
	}
	editStack := func(change func(*v1.Stack)) func(c *cluster) {
		return func(c *cluster) {
			c.start(viaIngress)
			edit(c.we, theStack("a"), change)
		}
	}
	regroup := func(onChange v1.OnChange, change func(*v1.Group)) func(c *cluster) {
		return func(c *cluster) {
			c.start(viaIngress)
			edit(c.they, theSet(), func(set *v1.StackSet) { set.Spec.StackTemplate.OnChange = onChange })
			edit(c.they, theStack("a"), func(s *v1.Stack) { s.Spec.Group = &v1.Group{} })
			edit(c.we, theStack("a"), func(s *v1.Stack) { change(s.Spec.Group) })
		}
	}
	partition := func(g *v1.Group) { g.RollingUpdate = &v1.GroupRollingUpdate{Partition: 1} }
	const foreign, data = "HandsOff: no Stack or StackSet owns", "HandsOff: changes its data"
	a, other := ref("Stack", "a"), ref("Other", "x")
	run(t, map[string]scenario{
		"delete ours":                 {play: rewrite(hpa(other, a), nil)},
		"delete our Deployment's":     {play: rewrite(hpa(ref("Deployment", "a")), nil)},
		"delete another Deployment's": {play: rewrite(hpa(ref("Deployment", "x")), nil), want: foreign},
		"delete an unowned object":    {play: rewrite(hpa(), nil), want: foreign},
		"delete a StackSet":           {play: rewrite(theSet(), nil), want: foreign},
		"adopt an HPA":                {play: rewrite(hpa(), hpa(a)), want: foreign},
		"drop a second owner":         {play: rewrite(hpa(a, other), hpa(a)), want: "HandsOff: drops the owner Other x"},

		"adopt a referenced ConfigMap": {play: rewrite(configMap("a-config", "1"), configMap("a-config", "1", a))},
		"adopt a referenced Secret":    {play: rewrite(secret("1"), secret("1", a))},
		"adopt another ConfigMap": {
			play: rewrite(configMap("a-more", "1"), configMap("a-more", "1", a)),
			want: foreign,
		},
		"adopt what has an owner": {play: rewrite(secret("1", other), secret("1", other, a)), want: foreign},
		"adopt and change the data": {
			play: rewrite(configMap("a-config", "1"), configMap("a-config", "2", a)),
			want: data,
		},
		"change an adopted Secret":        {play: rewrite(secret("1", a), secret("2", a)), want: data},
		"change a ConfigMap that we made": {play: rewrite(configMap("a-inline", "1", a), configMap("a-inline", "2", a))},

		"write back the traffic": {
			play: editSet(func(s *v1.StackSet) { s.Spec.Traffic = []v1.DesiredTraffic{{StackName: "a"}} }),
		},
		"change more of a StackSet": {want: "HandsOff: more of its spec",
			play: editSet(func(s *v1.StackSet) { s.Spec.MinReadyPercent = 50 })},
		"write a Stack's status": {play: editStack(func(s *v1.Stack) { s.Status.Replicas = 3 })},
		"change a Stack's spec": {want: "HandsOff: changes its spec",
			play: editStack(func(s *v1.Stack) { s.Spec.MinReadySeconds = 1 })},
		"apply rollingUpdate under NewStack": {play: regroup(v1.OnChangeNewStack, partition)},
		"apply rollingUpdate by default":     {play: regroup("", partition), want: "HandsOff: changes its spec"},
		"apply a group's size under NewStack": {want: "HandsOff: changes its spec",
			play: regroup(v1.OnChangeNewStack, func(g *v1.Group) { g.Size = new(int32(3)) })},
	})
}

func TestForeignKeysSurvive(t *testing.T) {
	type keys = map[string]string
	const managed, mine = v1.AnnotationManagedKeys, `{"labels":["team"],"annotations":["note"]}`
	rewrite := func(labels, annotations, nextLabels, nextAnnotations keys) func(c *cluster) {
		return func(c *cluster) {
			c.start(viaIngress)
			edit(c.they, service("a"), func(s *corev1.Service) { s.Labels, s.Annotations = labels, annotations })
			edit(c.we, service("a"), func(s *corev1.Service) { s.Labels, s.Annotations = nextLabels, nextAnnotations })
		}
	}
	conventional := keys{
		"metric-config.pods/x":       "1",
		"zalando.org/skipper-filter": "1",
		"synced":                     "1",
		v1.AnnotationFence:           "1",
	}
	run(t, map[string]scenario{
		"foreign keys are kept": {play: rewrite(keys{"x": "1"}, keys{"y": "1"}, keys{"x": "1", "new": "1"}, keys{"y": "1"})},
		"recorded keys go":      {play: rewrite(keys{"team": "1"}, keys{managed: mine, "note": "1"}, nil, nil)},
		"foreign keys go": {want: "HandsOff: label note\nHandsOff: annotation team",
			play: rewrite(keys{"note": "1"}, keys{managed: mine, "team": ""}, nil, nil)},
		"a foreign value changes": {want: "HandsOff: annotation y",
			play: rewrite(nil, keys{"y": "1"}, nil, keys{"y": "2", managed: mine})},
		"keys are set and claimed": {
			play: rewrite(keys{"team": "1"}, keys{"note": "1"}, keys{"team": "2"}, keys{"note": "2", managed: mine})},
		"a claim is no licence to remove": {want: "HandsOff: label team\nHandsOff: annotation note",
			play: rewrite(keys{"team": "1"}, keys{"note": "1"}, nil, keys{managed: mine})},
		"a deploy tool's label goes": {play: rewrite(keys{"kapp.k14s.io/app": "1"}, nil, nil, nil)},
		"the instance label goes from claims only": {want: "HandsOff: label app.kubernetes.io/instance",
			play: rewrite(keys{"app.kubernetes.io/instance": "1"}, nil, nil, nil)},
		"conventions hold without a record": {options: Options{SyncedAnnotations: []string{"synced"}},
			play: rewrite(nil, conventional, nil, nil)},
		"only the flag makes a key synchronised": {want: "HandsOff: annotation synced",
			play: rewrite(nil, conventional, nil, nil)},
		"a record ends the conventions": {want: "HandsOff: annotation zalando.org/skipper-filter",
			play: rewrite(nil, keys{managed: mine, "zalando.org/skipper-filter": "1"}, nil, nil)},
	})
}
