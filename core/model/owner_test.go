package model_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestKindOfAgreesWithEveryDeclaration(t *testing.T) {
	for _, info := range builtin.Kinds().All() {
		obj := info.New()
		if stub, isStub := obj.(*model.Stub); isStub {
			stub.Kind = string(info.Kind) // A stub has no Go type to tell its kind.
		}
		fixtures.Expect(t, "the object", model.KindOf(obj), info.Kind)
		fixtures.Expect(t, "its stub", model.KindOf(model.StubOf(obj)), info.Kind)
	}
}

func TestParent(t *testing.T) {
	set, stack := &v1.StackSet{ObjectMeta: fixtures.Meta("set")}, &v1.Stack{ObjectMeta: fixtures.Meta("stack")}
	e := &v1.StackExperiment{ObjectMeta: fixtures.Meta("experiment")}
	for name, c := range map[string]struct {
		obj  model.Object
		want types.UID
	}{
		"no owner":                   {&corev1.Service{ObjectMeta: fixtures.Meta("a")}, ""},
		"the first owner":            {&corev1.Service{ObjectMeta: fixtures.Meta("a", stack, set)}, "stack"},
		"an arm":                     {&v1.Stack{ObjectMeta: fixtures.Meta("a", e)}, "experiment"},
		"an experiment's Service":    {&corev1.Service{ObjectMeta: fixtures.Meta("a", e)}, ""},
		"a Stack owns no experiment": {&v1.StackExperiment{ObjectMeta: fixtures.Meta("a", stack, set)}, "set"},
	} {
		parent, _ := builtin.Kinds().Parent(c.obj)
		fixtures.Expect(t, name, parent.UID, c.want)
	}
}
