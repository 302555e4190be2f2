package forecast

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestOnlyStallsThatAreTheManifestsFaultAreProblems(t *testing.T) {
	set := refOf(inShop(model.KindStackSet, "app"))
	current, older := refOf(inShop(model.KindStack, "app-v1")), refOf(inShop(model.KindStack, "app-v0"))
	invalid, overdue := string(v1.ReasonInvalidSpec), string(v1.ReasonOverdue)
	for name, test := range map[string]struct {
		condition Condition
		want      string
	}{
		"its own":             {Condition{set, v1.ConditionStalled, invalid, "bad", false}, "bad"},
		"the current Stack's": {Condition{current, v1.ConditionStalled, invalid, "bad", false}, "Stack app-v1: bad"},
		"an older one's, new": {Condition{older, v1.ConditionStalled, invalid, "bad", true}, "Stack app-v0: bad"},
		"an older one's, old": {Condition{older, v1.ConditionStalled, invalid, "bad", false}, ""},
		"another reason":      {Condition{set, v1.ConditionStalled, overdue, "bad", true}, ""},
		"a warning":           {Condition{set, v1.ConditionWarning, invalid, "bad", true}, ""},
	} {
		r := newRun(Request{})
		r.blameStalls(manifestOf(t, stackSet), "app-v1", []Condition{test.condition})
		var messages []string
		for _, problem := range r.report.Problems {
			messages = append(messages, problem.Message)
		}
		if got := strings.Join(messages, "\n"); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAProblemIsShownAtTheFirstFieldThatItNames(t *testing.T) {
	m := manifestOf(t, routed)
	for message, want := range map[string]int{
		"spec.ingress.hosts[0] is bad, as is spec.stackLifecycle": 13,
		"change spec.stackTemplate.spec.version":                  8,
		"a Stack's spec.replicas is bad":                          9,
		"no field is to blame":                                    1,
	} {
		if got := lineOfFirstField(m, message); got != want {
			t.Errorf("%q is at line %d, want %d", message, got, want)
		}
	}
}

func TestFaultsThatTheControllerWouldNoticeOnlyLater(t *testing.T) {
	const next = "at the next version: "
	longestName := strings.Repeat("a", 61)
	for name, test := range map[string]struct{ text, want string }{
		"a sound release":                 {routed + "  release: {steps: [{weight: 10}]}", ""},
		"a step that maxSurge holds back": {routed + "  release: {maxSurge: 1, steps: [{replicas: 4}]}", ""},
		"a step with no template": {
			routed + "  release: {steps: [{analysis: [{template: absent}]}]}",
			"14 " + next + `spec.release.steps[0]: analysis with StackAnalysisTemplate "absent": `,
		},
		"a name with room for one letter": {
			strings.NewReplacer("{name: app}", "{name: "+longestName+"}", "version: v1", "version: a").Replace(stackSet), "",
		},
		"a sound template":      {analysisTemplate("result > 0.0"), ""},
		"a fault in a template": {analysisTemplate("reslt > 0.0"), "6 spec.metrics[0] (up): successCondition"},
	} {
		var problems []string
		for _, problem := range plan(t, requestFor(test.text)).Problems {
			problems = append(problems, fmt.Sprintf("%d %s", problem.Line, problem.Message))
		}
		got := strings.Join(problems, "\n")
		if !strings.HasPrefix(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestANextVersionThatGetsNoStackIsAProblem(t *testing.T) {
	// A StackSet with a dot in its name can have no Stack of any version.
	r := newRun(requestFor(""))
	m := manifestOf(t, stackSet)
	r.admitLocally(m, m.written.Object)
	m.stored.SetName("app.dotted")
	r.index.Put(m.stored)
	r.readEndpoints()
	r.checkNextVersion(t.Context(), m, r.container(r.index, m.stored))

	const want = "at the next version: cannot create Stack app.dotted-next: "
	if got := r.report.Problems; len(got) != 1 || !strings.HasPrefix(got[0].Message, want) {
		t.Errorf("got %+v, want %q", got, want)
	}
}

func TestFreeVersion(t *testing.T) {
	for name, test := range map[string]struct{ set, stack, observed, want string }{
		"free":                     {set: "app", want: "next"},
		"taken by a Stack":         {set: "app", stack: "app-next", want: "a"},
		"made once, and deleted":   {set: "app", stack: "app-next", observed: "a", want: "b"},
		"its routes' names fit":    {set: strings.Repeat("a", 42), want: "next"},
		"they are one letter over": {set: strings.Repeat("a", 43), want: "a"},
	} {
		r := newRun(Request{})
		if test.stack != "" {
			r.put(standInStack(inShop(model.KindStack, test.stack)))
		}
		set := &v1.StackSet{ObjectMeta: metaOf(inShop(model.KindStackSet, test.set))}
		set.Spec.StackTemplate.Spec.Version = "v1"
		set.Status.ObservedStackVersion = test.observed
		if got := r.freeVersion(set); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
