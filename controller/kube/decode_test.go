package kube

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackshift-io/stackshift/controller/testing/timebound"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func endpointOf(kind model.Kind) *endpoint {
	return &endpoint{KindInfo: *builtin.Kinds().Info(kind)}
}

// decodeOwned decodes an object of ours that has the given fields beside its metadata.
func decodeOwned(t *testing.T, kind model.Kind, fields string) model.Object {
	t.Helper()
	owner := model.KindStack
	if kind == model.KindStack {
		owner = model.KindStackSet
	}
	const object = `{"metadata": {"name": "app", "uid": "1", "managedFields": [{"manager": "kubectl"}],
		"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"},
		"ownerReferences": [{"apiVersion": "zalando.org/v1", "kind": %q, "name": "owner", "uid": "0"}]}, %s}`
	obj, err := endpointOf(kind).decode(fmt.Appendf(nil, object, owner, fields))
	if err != nil {
		t.Fatal(err)
	}
	shrunk := obj.GetManagedFields() == nil && len(obj.GetAnnotations()) == 0
	if model.KindOf(obj) != kind || obj.GetName() != "app" || !shrunk {
		t.Errorf("decoded %#v, want the %s app, shrunk", obj, kind)
	}
	return obj
}

func container(fields string) string {
	return `{"podTemplate": {"spec": {"containers": [{` + fields + `}]}}}`
}

func TestSpecThatGoCannotHoldIsUnreadable(t *testing.T) {
	for name, test := range map[string]struct{ spec, field string }{
		"port": {
			container(`"ports": [{"containerPort": 99999999999}]`),
			"99999999999 in spec.podTemplate.spec.containers.ports.containerPort ",
		},
		"port or name": {
			`{"ingress": {"backendPort": 99999999999}}`,
			" spec.ingress.backendPort ",
		},
		"tiny request": {
			container(`"resources": {"requests": {"cpu": "1e-999999999"}}`),
			"containers[0].resources.requests.cpu",
		},
		"huge limit": {
			container(`"resources": {"limits": {"memory": "+1.E+999999999"}}`),
			"resources.limits.memory",
		},
		"divisor": {
			container(`"env": [{"valueFrom": {"resourceFieldRef": {"divisor": ".5e999999999"}}}]`),
			"divisor",
		},
		"average": {
			`{"autoscaler": {"metrics": [{}, {"average": "1e999999999"}]}}`,
			"autoscaler.metrics[1].average",
		},
		"tolerance": {
			`{"autoscaler": {"behavior": {"scaleUp": {"tolerance": "1e-999999999"}}}}`,
			"scaleUp.tolerance",
		},
		"size limit": {
			`{"podTemplate": {"spec": {"volumes": [{"emptyDir": {"sizeLimit": "1e-999999999"}}]}}}`,
			"emptyDir.sizeLimit",
		},
		"odd resource": {
			container(`"resources": {"requests": {"metadata": "1e-999999999"}}`),
			"requests.metadata",
		},
		"quantity behind a space": {container(`"resources": {"limits": {"cpu": " 1e-999999999"}}`), "limits.cpu"},
		"first of many": {
			container(`"resources": {"requests": {"c": "1e9999", "a": "1e9999", "b": "1e9999"}}`),
			"requests.c ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			obj := decodeOwned(t, model.KindStack, `"spec": `+test.spec+`, "status": {"actualTrafficWeight": 30}`)

			unreadable, ok := obj.(*model.Unreadable)
			if !ok {
				t.Fatalf("decoded a %T", obj)
			}
			if !strings.Contains(unreadable.Problem, test.field) {
				t.Errorf("the problem %q does not name %s", unreadable.Problem, test.field)
			}
			want := &v1.Stack{Status: v1.StackStatus{ActualTrafficWeight: 30}}
			stack, _ := unreadable.Object.(*v1.Stack)
			want.ObjectMeta = stack.ObjectMeta
			if difference := cmp.Diff(want, stack); difference != "" {
				t.Errorf("want the status and no spec:\n%s", difference)
			}
			if _, owned := builtin.Kinds().Parent(obj); !owned {
				t.Error("it has lost its owner")
			}
		})
	}
}

func TestUnreadableStackSetKeepsItsStatusAndReceivers(t *testing.T) {
	obj := decodeOwned(t, model.KindStackSet,
		`"spec": {"ingress": {"backendPort": 99999999999}, "notify": [{"receiver": "ops"}]}, `+
			`"status": {"observedStackVersion": "v1"}`)

	unreadable, ok := obj.(*model.Unreadable)
	if !ok {
		t.Fatalf("decoded a %T", obj)
	}
	set, _ := unreadable.Object.(*v1.StackSet)
	if set.Status.ObservedStackVersion != "v1" {
		t.Errorf("the status is %+v", set.Status)
	}
	if len(set.Spec.Notify) != 1 || set.Spec.Notify[0].Receiver != "ops" {
		t.Errorf("spec.notify is %+v", set.Spec.Notify)
	}
}

func TestWhatOnlyLooksLikeAHugeQuantityIsRead(t *testing.T) {
	for name, spec := range map[string]string{
		"short exponent": container(`"resources": {"requests": {"cpu": "1e-3", "memory": "129e6"}}`),
		"commit hash": container(`"image": "app:12e45678", "args": ["12e45678"], ` +
			`"env": [{"name": "COMMIT", "value": "12e45678"}]`),
		"label": `{"podTemplate": {"metadata": {"labels": {"limits": "12e45678"}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			if unreadable, ok := decodeOwned(t, model.KindStack, `"spec": `+spec).(*model.Unreadable); ok {
				t.Error(unreadable.Problem)
			}
		})
	}
}

func TestUndecodableRouteGroupOnlyTakesItsName(t *testing.T) {
	obj := decodeOwned(t, skipper.KindRouteGroup, `"spec": {"hosts": 1}`)

	if _, ok := obj.(*model.Stub); !ok || obj.GetOwnerReferences() != nil {
		t.Errorf("decoded %#v, want a stub with no owner", obj)
	}
}

func TestSecretIsMetadataWhateverIsSent(t *testing.T) {
	obj := decodeOwned(t, model.KindSecret, `"kind": "PartialObjectMetadata", "data": {"key": "dmFsdWU="}`)

	if _, ok := obj.(*model.Stub); !ok || len(obj.GetOwnerReferences()) != 1 {
		t.Errorf("decoded %#v, want a stub with its owner", obj)
	}
}

func TestBrokenReplyIsAnError(t *testing.T) {
	for _, raw := range []string{``, `{"metadata": `, `{"metadata": {"name": 1}}`, `"1e9999" x`} {
		if obj, err := endpointOf(model.KindStack).decode([]byte(raw)); err == nil {
			t.Errorf("%q gave %#v", raw, obj)
		}
	}
}

func TestTheKindsOfAnalysisMayBeUnreadable(t *testing.T) {
	const long = `"999999h999999h999999h"`
	for kind, spec := range map[model.Kind]string{
		model.KindExperiment:      `{"duration": ` + long + `}`,
		model.KindTemplate:        `{"metrics": [{"interval": ` + long + `}]}`,
		model.KindClusterTemplate: `{"metrics": [{"count": 99999999999}]}`,
	} {
		obj := decodeOwned(t, kind, `"spec": `+spec+`, "status": {"accepted": true}`)
		unreadable, ok := obj.(*model.Unreadable)
		if !ok {
			t.Fatalf("decoded a %s as a %T", kind, obj)
		}
		if experiment, ok := unreadable.Object.(*v1.StackExperiment); ok && !experiment.Status.Accepted {
			t.Error("the experiment has lost its status")
		}
	}
}

func TestACostlyQuantityInAStatusIsNotParsedEither(t *testing.T) {
	defer timebound.Watch(t)()
	const arm = `{"podTemplate": {"spec": {"overhead": {"cpu": " 1e-999999999"}}}}`
	obj := decodeOwned(t, model.KindStackSet,
		`"status": {"release": {"plan": {"steps": [{"experiment": {"arms": [`+arm+`]}}]}}}`)
	if unreadable, ok := obj.(*model.Unreadable); !ok || !strings.Contains(unreadable.Problem, "status.release.plan") {
		t.Errorf("decoded %#v", obj)
	}
}

func TestADurationAsLongAsAnObjectIsReadOrRefusedQuickly(t *testing.T) {
	defer timebound.Watch(t)()
	for unit, readable := range map[string]bool{"1s": true, "9h": false} {
		obj := decodeOwned(t, model.KindStackSet,
			`"spec": {"release": {"stepDeadline": "`+strings.Repeat(unit, 750_000)+`"}}`)
		if _, got := obj.(*v1.StackSet); got != readable {
			t.Errorf("750,000 times %s: readable is %t", unit, got)
		}
	}
}
