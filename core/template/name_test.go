package template

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// named returns a container whose template is of some version, with an earlier Stack that owns an object, if any.
func named(name, version string, earlier model.Object) *model.Container {
	set := &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
	set.Spec.StackTemplate.Spec.Version = version
	c := &model.Container{StackSet: set, CurrentStack: PlainStackName(set)}
	if earlier != nil {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: earlier.GetName()}}
		c.Stacks = []model.Stack{{Stack: stack, ServiceName: stack.Name, Owned: model.Objects{earlier}}}
	}
	return c
}

func TestANameStartsWithADigitOnlyWhereThatHasWorked(t *testing.T) {
	err := nameFitsAService(named("3d-viewer", "v2", nil))
	if err == nil || !strings.Contains(err.Error(), `must start with a letter, and metadata.name is "3d-viewer"`) {
		t.Errorf("with no earlier Service: %v", err)
	}
	earlier := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "3d-viewer-v1"}}
	if err := nameFitsAService(named("3d-viewer", "v2", earlier)); err != nil {
		t.Errorf("with an earlier Service: %v", err)
	}
}

func TestTheNameOfACloneSetIsLongOnlyWhereThatHasWorked(t *testing.T) {
	earlier := func(length int, pods int32) model.Object {
		live := &cloneset.CloneSet{ObjectMeta: metav1.ObjectMeta{Name: strings.Repeat("a", length)}}
		live.Status.Replicas = pods
		return live
	}
	for name, test := range map[string]struct {
		length  int
		earlier model.Object
		fits    bool
	}{
		"the longest":                  {52, nil, true},
		"one more":                     {53, nil, false},
		"after a long one with pods":   {58, earlier(58, 1), true},
		"after a long one without any": {58, earlier(58, 0), false},
		"after a short one":            {58, earlier(52, 1), false},
	} {
		c := named("app", strings.Repeat("v", test.length-len("app-")), test.earlier)
		c.StackSet.Spec.StackTemplate.Spec.Workload = v1.WorkloadCloneSet
		if err := nameFitsTheWorkload(c); (err == nil) != test.fits {
			t.Errorf("%s: %v", name, err)
		}
	}
}
