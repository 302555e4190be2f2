package invariants

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type manifest = unstructured.Unstructured

func setField(m *manifest, value any, path ...string) {
	if err := unstructured.SetNestedField(m.Object, value, path...); err != nil {
		panic(err)
	}
}

// shopClones is the user's CloneSet, with four pods of a.
func shopClones() *manifest {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(shop())
	if err != nil {
		panic(err)
	}
	m := &manifest{Object: content}
	m.SetKind("CloneSet")
	reports("a", 0, 4, 4)(m)
	return m
}

// reports is Kruise's status, with some ready pods of a beside those of the template.
func reports(update string, old, updated, ready int64) func(*manifest) {
	return func(m *manifest) {
		m.Object["status"] = map[string]any{
			"currentRevision": "shop-a", "updateRevision": "shop-" + update, "replicas": old + updated,
			"readyReplicas": old + ready, "updatedReplicas": updated, "updatedReadyReplicas": ready,
		}
	}
}

func (c *cluster) partition(replicas, partition int64, podsToDelete ...any) {
	edit(c.we, shopClones(), func(m *manifest) {
		setField(m, replicas, "spec", "replicas")
		setField(m, map[string]any{"partition": partition, "paused": true}, "spec", "updateStrategy")
		setField(m, podsToDelete, "spec", "scaleStrategy", "podsToDelete")
		lend(m, "CloneSet/shop", replicasField, "4", fmt.Sprint(replicas), partitionField, "", fmt.Sprint(partition),
			"spec.updateStrategy.paused", "", "true")
	})
}

// cloning plays a deed on a held CloneSet at a step of the release of b.
func cloning(step int32, deed func(*cluster)) func(*cluster) {
	return func(c *cluster) {
		c.they.put(shopClones())
		c.refer(v1.WorkloadCloneSet)
		edit(c.we, shopClones(), func(m *manifest) {
			setField(m, "100%", "spec", "updateStrategy", "partition")
			lend(m, "CloneSet/shop", partitionField, "", `"100%"`)
		})
		edit(c.they, shopClones(), reports("b", 4, 0, 0))
		c.attempt()
		c.they.release(toStep(step))
		c.pin("a")
		deed(c)
	}
}

func TestACloneSetIsSizedByItsReplicasAndPartition(t *testing.T) {
	sized := func(replicas, partition int64) func(*cluster) {
		return func(c *cluster) { c.partition(replicas, partition) }
	}
	halved := func(ready int64, deed func(*cluster)) func(*cluster) {
		return cloning(2, func(c *cluster) {
			c.partition(6, 4)
			edit(c.they, shopClones(), reports("b", 4, 2, ready))
			c.we.put(central(weights{"app-a": 50, "app-b": 50}))
			deed(c)
		})
	}
	givenBack := func(update string, old, updated int64) func(*cluster) {
		return cloning(4, func(c *cluster) {
			edit(c.they, shopClones(), reports(update, old, updated, updated))
			edit(c.we, shopClones(), func(m *manifest) {
				unstructured.RemoveNestedField(m.Object, "spec", "updateStrategy")
				unmark(m)
			})
		})
	}
	// superseded leaves the two pods of b beside those of a, under the template c.
	superseded := func(deed func(*cluster)) func(*cluster) {
		return halved(2, func(c *cluster) {
			for i, version := range []string{"a", "a", "a", "a", "b", "b"} {
				pod := &corev1.Pod{ObjectMeta: meta("Pod", fmt.Sprint("shop-", i), controlledBy("CloneSet", "shop"))}
				pod.Labels = map[string]string{revisionLabel: version}
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
				c.they.put(pod)
			}
			edit(c.they, shopClones(), reports("c", 6, 0, 0))
			deed(c)
		})
	}
	run(t, map[string]scenario{
		"the step's size": {play: cloning(2, sized(6, 4))},
		"beyond it":       {play: cloning(2, sized(7, 4)), want: "OnlyApproved: gives b 3 pods"},
		"more old pods":   {play: cloning(1, sized(9, 8))},
		"a template that Kruise has yet to see": {want: "OnlyApproved: not yet observed", play: cloning(2, func(c *cluster) {
			edit(c.they, shopClones(), func(m *manifest) {
				m.SetGeneration(1)
				setField(m, "c", "spec", "template", "metadata", "name")
			})
			c.partition(6, 4)
		})},
		"weight for unready pods":     {play: halved(1, func(*cluster) {}), want: "CapacityGate: has 1 ready"},
		"new pods go with weight":     {play: halved(2, sized(4, 4)), want: "TeardownOrder: tears down app-b"},
		"old pods go with weight":     {play: halved(2, sized(2, 0)), want: "TeardownOrder: tears down app-a"},
		"the candidate's hold":        {play: givenBack("b", 4, 0), want: "OnlyApproved: lifts the hold"},
		"the hold after a revert":     {play: givenBack("a", 0, 4)},
		"a third template is waiting": {play: superseded(sized(6, 6))},
		"named pods go with weight": {want: "TeardownOrder: tears down app-b", play: superseded(func(c *cluster) {
			c.partition(4, 4, "shop-4", "shop-5")
		})},
		"named pods go after the drain": {play: superseded(func(c *cluster) {
			c.we.put(central(weights{"app-a": 100}))
			c.wait(10 * time.Second)
			c.partition(4, 4, "shop-4", "shop-5")
		})},
	})
}
