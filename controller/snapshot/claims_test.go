package snapshot

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func stackOfGroups(set string) *v1.Stack {
	s := stack(set)
	s.Spec.Group = &v1.Group{}
	return s
}

// claim has the label of a Stack, and an owner unless that is nil.
func claim(stack, version string, owner model.Object) *corev1.PersistentVolumeClaim {
	c := &corev1.PersistentVolumeClaim{ObjectMeta: metadata("data", version, owner)}
	c.Labels = map[string]string{v1.LabelClaimOf: stack}
	return c
}

func TestAClaimBelongsByItsLabel(t *testing.T) {
	elsewhere := claim("a-v1", "4", nil)
	elsewhere.Namespace = "other"
	namesake := stackOfGroups("a")
	namesake.UID = "second"
	remake := func(again *v1.Stack) func(*Cache) {
		return func(c *Cache) {
			c.Delete(stack("a"))
			c.Put(again)
		}
	}
	for name, test := range map[string]struct {
		change func(*Cache)
		want   heard
		// held is how many claims the Stack of a has afterwards.
		held int
	}{
		"it changes":               {put(claim("a-v1", "4", nil)), heard{"a": Changed}, 1},
		"it gains its owner":       {put(claim("a-v1", "4", stack("a"))), heard{"a": Changed}, 1},
		"it gains another owner":   {put(claim("a-v1", "4", stack("b"))), heard{"a": Changed}, 1},
		"it is relabelled":         {put(claim("b-v1", "4", nil)), heard{"a": Changed, "b": Changed}, 0},
		"its label names no Stack": {put(claim("gone", "4", nil)), heard{"a": Changed}, 0},
		"it goes":                  {remove(claim("a-v1", "4", nil)), heard{"a": Changed}, 0},
		"a list misses it":         {relist(groups.KindClaim), heard{"a": Changed}, 0},
		"one of another namespace": {put(elsewhere), heard{}, 1},
		"its Stack is made again":  {remake(namesake), heard{"a": Changed}, 1},
		"it returns as Deployment": {remake(stack("a")), heard{"a": Changed}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			cache, told := twoStackSets()
			cache.Put(stackOfGroups("a"))
			cache.Put(stackOfGroups("b"))
			cache.Put(claim("a-v1", "3", nil))
			clear(told)
			test.change(cache)
			if !maps.Equal(told, test.want) {
				t.Errorf("told %v, want %v", told, test.want)
			}
			if owned := requireView(t, cache, &Barrier{}, nil).Stacks[0].Owned; len(owned) != test.held {
				t.Errorf("the Stack holds %v, want %d claims", owned, test.held)
			}
		})
	}
}
