package assemble_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// object returns an object in the namespace "a", whose UID is its kind and name.
func object[T any, P interface {
	*T
	model.Object
}](name string, owners ...model.Object) P {
	obj := P(new(T))
	obj.SetNamespace("a")
	obj.SetName(name)
	obj.SetUID(types.UID(string(model.KindOf(obj)) + " " + name))
	for _, owner := range owners {
		own(owner, obj)
	}
	return obj
}

func own(owner, obj model.Object) {
	reference := model.Reference(owner)
	if kind := model.KindOf(owner); kind != model.KindStack && kind != model.KindStackSet {
		reference.APIVersion = "apps/v1"
	}
	obj.SetOwnerReferences(append(obj.GetOwnerReferences(), reference))
}

func indexOf(objects ...model.Object) *model.Index {
	index := model.NewIndex(builtin.Kinds())
	for _, obj := range objects {
		index.Put(obj)
	}
	return index
}

func wantObjects(t *testing.T, what string, got model.Objects, want ...model.Object) {
	t.Helper()
	keys := func(objects model.Objects) (keys []string) {
		for _, obj := range objects {
			keys = append(keys, model.KeyOf(obj).String())
		}
		return keys
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s are %q, want %q", what, keys(got), keys(want))
	}
}

func TestWhatBelongsToAStack(t *testing.T) {
	set := object[v1.StackSet]("app")
	stack := object[v1.Stack]("app-v1", set)
	deployment := object[appsv1.Deployment]("app-v1", stack)
	foreign := object[appsv1.Deployment]("foreign")

	elsewhere := object[corev1.Service]("app-v1", stack)
	elsewhere.Namespace = "b"
	ofANamesake := object[corev1.Service]("app-v1", stack)
	ofANamesake.OwnerReferences[0].UID = "an earlier Stack"
	ofAnotherGroup := object[corev1.Service]("app-v1", stack)
	ofAnotherGroup.OwnerReferences[0].APIVersion = "example.org/v1"
	labelled := object[corev1.Service]("app-v1")
	labelled.Labels = map[string]string{"stackset": "app", "stack-version": "v1"}

	for name, test := range map[string]struct {
		obj     model.Object
		belongs bool
	}{
		"its own":                         {object[corev1.Service]("app-v1", stack), true},
		"with a second owner after it":    {object[corev1.Service]("app-v1", stack, foreign), true},
		"with a second owner before it":   {object[corev1.Service]("app-v1", foreign, stack), true},
		"owned by it and its Deployment":  {object[corev1.Service]("app-v1", deployment, stack), true},
		"its Deployment's Service":        {object[corev1.Service]("app-v1", deployment), true},
		"its Deployment's HPA":            {object[autoscalingv2.HorizontalPodAutoscaler]("app-v1", deployment), true},
		"its Deployment's Ingress":        {object[networkingv1.Ingress]("app-v1", deployment), false},
		"another Deployment's Service":    {object[corev1.Service]("app-v1", foreign), false},
		"in another namespace":            {elsewhere, false},
		"of an earlier Stack of its name": {ofANamesake, false},
		"of a Stack of another API group": {ofAnotherGroup, false},
		"with just its name and labels":   {labelled, false},
	} {
		t.Run(name, func(t *testing.T) {
			// Kinds are listed one by one, so an object may well arrive before its owner.
			index := indexOf(test.obj, foreign, deployment, stack, set)
			owned := assemble.Container(index, model.OwnerOf(set)).Stacks[0].Owned
			if test.belongs {
				wantObjects(t, "the Stack's objects", owned, deployment, test.obj)
			} else {
				wantObjects(t, "the Stack's objects", owned, deployment)
			}
			if root := index.Root(test.obj); (root == model.Object(set)) != test.belongs {
				t.Errorf("the root is %v", root)
			}
		})
	}
}

func TestAStackWithTwoStackSetsIsInOneContainer(t *testing.T) {
	first, second := object[v1.StackSet]("first"), object[v1.StackSet]("second")
	stack := object[v1.Stack]("shared", first, second)
	index := indexOf(first, second, stack)
	wantObjects(t, "the first's objects", assemble.Container(index, model.OwnerOf(first)).Owned, stack)
	wantObjects(t, "the second's objects", assemble.Container(index, model.OwnerOf(second)).Owned)
}

func TestOwnersInACycleHaveNoRoot(t *testing.T) {
	one, self := object[v1.Stack]("one"), object[v1.Stack]("self")
	other := object[v1.Stack]("other", one)
	own(other, one)
	own(self, self)
	index := indexOf(one, other, self)
	for _, obj := range []model.Object{one, other, self, object[corev1.Service]("one", one)} {
		if root := index.Root(obj); root != nil {
			t.Errorf("%s has the root %s", obj.GetName(), root.GetName())
		}
		if assemble.Container(index, model.OwnerOf(obj)) != nil {
			t.Errorf("%s has a container", obj.GetName())
		}
	}
}

func TestAStackSetOwnedByItsStackIsStillTheRoot(t *testing.T) {
	set := object[v1.StackSet]("app")
	stack := object[v1.Stack]("app-v1", set)
	own(stack, set)
	index := indexOf(set, stack)
	if index.Root(stack) != model.Object(set) {
		t.Error("the Stack's root is not its StackSet")
	}
	wantObjects(t, "the objects", assemble.With(assemble.Container(index, model.OwnerOf(set)), nil, nil).Owned, stack)
}

func TestOthersHoldsWhatIsInTheWay(t *testing.T) {
	set := object[v1.StackSet]("app")
	set.Spec.StackTemplate.Spec.Version = "v2"
	stack := object[v1.Stack]("app-v1", set)
	stack.Spec.ConfigurationResources = []v1.ConfigurationResource{
		{SecretRef: &corev1.LocalObjectReference{Name: "app-v1-keys"}},
	}
	nextStack, service, secret := object[v1.Stack](
		"app-v2",
	), object[corev1.Service](
		"app-v1",
	), object[corev1.Secret](
		"app-v1-keys",
	)
	elsewhere := object[appsv1.Deployment]("app-v1")
	elsewhere.Namespace = "b"

	index := indexOf(
		set,
		stack,
		nextStack,
		service,
		secret,
		elsewhere,
		object[corev1.Service]("unrelated"),
		object[corev1.ConfigMap]("app-v1-keys"),
	)
	others := assemble.Container(index, model.OwnerOf(set)).Others
	slices.SortFunc(
		others,
		func(a, b model.Object) int { return strings.Compare(model.KeyOf(a).String(), model.KeyOf(b).String()) },
	)
	wantObjects(t, "the others", others, secret, service, nextStack)
	wantObjects(t, "the Secret's namesakes", slices.Collect(index.NamesakesOf(model.KeyOf(secret))), set)
}

func TestAContainerOutlastsChangesToTheIndex(t *testing.T) {
	set, rival := object[v1.StackSet]("app"), object[v1.StackSet]("rival")
	a, b, c := object[v1.Stack]("a", set), object[v1.Stack]("b", set), object[v1.Stack]("c", set)
	index := indexOf(set, rival, c, a)
	before := assemble.Container(index, model.OwnerOf(set))

	index.Put(b)
	wantObjects(t, "the Stacks after an addition", assemble.Container(index, model.OwnerOf(set)).Owned, a, b, c)
	moved := object[v1.Stack]("a", rival)
	index.Put(moved)
	index.Delete(model.KeyOf(c))
	wantObjects(t, "the Stacks after a move and a deletion", assemble.Container(index, model.OwnerOf(set)).Owned, b)
	wantObjects(t, "the rival's Stacks", assemble.Container(index, model.OwnerOf(rival)).Owned, moved)
	wantObjects(
		t,
		"the Stacks of a derived container",
		assemble.With(before, model.Objects{b}, []model.Key{model.KeyOf(a)}).Owned,
		b,
		c,
	)
	wantObjects(t, "the Stacks of the earlier container", before.Owned, a, c)
}

func TestARecreatedStackSetInheritsNothing(t *testing.T) {
	old, fresh := object[v1.StackSet]("app"), object[v1.StackSet]("app")
	fresh.UID = "fresh"
	index := indexOf(old, object[v1.Stack]("app-v1", old), fresh)
	if assemble.Container(index, model.OwnerOf(old)) != nil {
		t.Error("the old StackSet still has a container")
	}
	wantObjects(t, "the new StackSet's objects", assemble.Container(index, model.OwnerOf(fresh)).Owned)
}

func TestAnUnreadableStackKeepsItsObjects(t *testing.T) {
	set := object[v1.StackSet]("app")
	stack := object[v1.Stack]("app-v1", set)
	service := object[corev1.Service]("app-v1", stack)
	got := assemble.Container(
		indexOf(set, &model.Unreadable{Object: stack, Problem: "a bad port"}, service), model.OwnerOf(set),
	).Stacks[0]
	if got.Stack != stack || got.Unreadable != "a bad port" {
		t.Errorf("got the Stack %s with the problem %q", got.Name, got.Unreadable)
	}
	wantObjects(t, "its objects", got.Owned, service)
}

func BenchmarkWithOneOf800Pods(b *testing.B) {
	set := object[v1.StackSet]("app")
	stack := object[v1.Stack]("app-v1", set)
	index := indexOf(set, stack)
	for i := range 800 {
		index.Put(object[corev1.Pod]("app-v1-"+strconv.Itoa(i), stack))
	}
	c, written := assemble.Container(index, model.OwnerOf(set)), model.Objects{object[corev1.Pod]("app-v1-400", stack)}
	b.ReportAllocs()
	for b.Loop() {
		assemble.With(c, written, nil)
	}
}
