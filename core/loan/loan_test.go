package loan_test

import (
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// lender holds one object of the user's, and applies what the controller plans for it.
type lender struct {
	live   model.Object
	failed []model.Key
	writes int
	events []string
}

func (l *lender) borrow(set string, settings loan.Settings) change.Task {
	options := builtin.DefaultOptions()
	c := &model.Container{
		StackSet: &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: set}},
		Referent: &model.Referent{Key: model.Key{Kind: "Deployment", Name: "shop"}},
	}
	c.Options = &options
	b := (&change.Scope{Container: c, Clock: model.NewClock(time.Time{}), Failed: l.failed}).Builder()
	task := loan.Borrow(b, l.live, loan.Terms{Settings: settings})
	for _, write := range b.Writes {
		l.live = write.Want
		l.writes++
		for _, event := range write.Events {
			l.events = append(l.events, event.Message)
		}
	}
	return task
}

func (l *lender) field(name model.FieldName) *model.Field {
	return builtin.Kinds().Info(model.KindOf(l.live)).Lendable.Field(name)
}

func autoscaler(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"team": "shop"}},
		Spec:       autoscalingv2.HorizontalPodAutoscalerSpec{MaxReplicas: 6, Behavior: behavior},
	}
}

func TestEveryFieldComesBack(t *testing.T) {
	rules := func(policy autoscalingv2.ScalingPolicySelect) *autoscalingv2.HPAScalingRules {
		return &autoscalingv2.HPAScalingRules{SelectPolicy: &policy, StabilizationWindowSeconds: new(int32(60))}
	}
	careful := autoscaler(&autoscalingv2.HorizontalPodAutoscalerBehavior{
		ScaleUp: rules("Min"), ScaleDown: rules("Disabled"),
	})
	unpaused := &loan.ScaledObject{}
	unpaused.Annotations = map[string]string{"autoscaling.keda.sh/paused": "false"}
	strategy := &cloneset.CloneSet{Spec: cloneset.Spec{Replicas: new(int32(4))}}
	strategy.Spec.UpdateStrategy = &runtime.RawExtension{Raw: []byte(`{"maxSurge":1,"partition":"20%"}`)}
	inRelease := loan.Settings{
		"spec.replicas": "5", "spec.updateStrategy.partition": "4", "spec.updateStrategy.paused": "true",
	}
	for name, test := range map[string]struct {
		users    model.Object
		settings loan.Settings
	}{
		"a Deployment": {&appsv1.Deployment{}, loan.Settings{"spec.paused": "true"}},
		"a Service": {
			&corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "shop"}}},
			loan.Settings{loan.Pin: "abc"},
		},
		"an HPA without a behaviour":    {autoscaler(nil), loan.Stillness(autoscaler(nil))},
		"an HPA with one":               {careful, loan.Stillness(careful)},
		"an HPA's maximum":              {autoscaler(nil), loan.Settings{loan.MaxReplicas: "8"}},
		"a ScaledObject":                {&loan.ScaledObject{}, loan.Stillness(unpaused)},
		"one that says it is unpaused":  {unpaused, loan.Stillness(unpaused)},
		"a CloneSet without a strategy": {&cloneset.CloneSet{Spec: cloneset.Spec{Replicas: new(int32(4))}}, inRelease},
		"a CloneSet with one":           {strategy, inRelease},
	} {
		t.Run(name, func(t *testing.T) {
			written := string(change.Encode(test.users))
			l := &lender{live: test.users}
			l.borrow("shop", test.settings)
			for name, value := range test.settings {
				if got := l.field(name).Get(l.live); got != value {
					t.Errorf("%s is %q, want %q", name, got, value)
				}
			}
			if !l.borrow("shop", test.settings).Done() || model.Borrower(l.live) != "shop" {
				t.Errorf("the loan does not rest, or has no label: %s", change.Encode(l.live))
			}
			l.borrow("shop", nil)
			if got := string(change.Encode(l.live)); got != written || l.writes != 2 || len(l.events) != 2 {
				t.Errorf("after %d writes and the events %q it is\n%s, want\n%s", l.writes, l.events, got, written)
			}
			if got := string(change.Encode(test.users)); got != written {
				t.Errorf("the cached object was changed to %s", got)
			}
		})
	}
}

func TestAnothersLoanIsLeftAlone(t *testing.T) {
	l := &lender{live: autoscaler(nil)}
	l.borrow("shop", loan.Settings{loan.MaxReplicas: "8"})
	taking, returning := l.borrow("other", loan.Settings{loan.MaxReplicas: "9"}), l.borrow("other", nil)
	if !taking.Blocked || !returning.Done() || l.writes != 1 {
		t.Errorf("another StackSet has got at it: %s", change.Encode(l.live))
	}
}

func TestARepairWaitsForThePauseToBeRecorded(t *testing.T) {
	l := &lender{live: autoscaler(nil), failed: []model.Key{{Kind: model.KindStackSet, Name: "shop"}}}
	l.borrow("shop", loan.Settings{loan.MaxReplicas: "8"})
	l.field(loan.MaxReplicas).Set(l.live, "6")
	if !l.borrow("shop", loan.Settings{loan.MaxReplicas: "8"}).Blocked || l.writes != 1 {
		t.Errorf("it was repaired: %s", change.Encode(l.live))
	}
}

// The user's values are below 10 and the controller's above, as a write of the value that a field has cannot be seen.
func TestTheUsersLastValueComesBackAndNoToolIsFought(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := &lender{live: autoscaler(nil)}
		field, users := l.field(loan.MaxReplicas), "6"
		ours := func() loan.Settings {
			return loan.Settings{loan.MaxReplicas: strconv.Itoa(rapid.IntRange(10, 12).Draw(t, "ours"))}
		}
		for range rapid.IntRange(0, 12).Draw(t, "turns") {
			if rapid.Bool().Draw(t, "the user writes") {
				users = strconv.Itoa(rapid.IntRange(5, 7).Draw(t, "users"))
				field.Set(l.live, users)
			} else {
				l.borrow("shop", ours())
			}
			if got := loan.UsersValue(l.live, field); got != users {
				t.Fatalf("the user's value is taken for %s, and is %s", got, users)
			}
		}

		overwritten, wanted := 0, ours()
		for range 10 {
			field.Set(l.live, users)
			if l.borrow("shop", wanted); field.Get(l.live) != users {
				overwritten++
			}
		}
		if overwritten > 2 || !l.borrow("shop", wanted).Done() {
			t.Fatalf("a tool that keeps applying %s was overwritten %d times", users, overwritten)
		}
		if l.borrow("shop", nil); field.Get(l.live) != users || len(l.live.GetAnnotations()) > 0 {
			t.Fatalf("it has come back as %s, want %s", change.Encode(l.live), users)
		}
	})
}
