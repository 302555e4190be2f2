package podstatus_test

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
)

// In the statuses below, $0 is the pod's creation, $1 the start of its container, and $2 a moment after that.
var (
	created = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	moments = strings.NewReplacer("$0", "2030-01-01T00:00:00Z", "$1", "2030-01-01T00:00:02Z", "$2", "2030-01-01T00:00:04Z")
)

const (
	neverReady = `conditions: [{type: Ready, status: "False", lastTransitionTime: "$0"}]`
	onceReady  = `conditions: [{type: Ready, status: "False", lastTransitionTime: "$2"}]`
	running    = `state: {running: {startedAt: "$1"}}`
	crashed    = `{terminated: {reason: Error, exitCode: 3, message: a password}}`
	young      = 5 * time.Second
)

func podWith(t *testing.T, status string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "node"}}
	pod.Name, pod.UID = "app-v1-5d9c7b-x2x4z", "0e8b1c1e-1111-2222-3333-444455556666"
	pod.CreationTimestamp = metav1.NewTime(created)
	if err := yaml.UnmarshalStrict([]byte("{"+moments.Replace(status)+"}"), &pod.Status); err != nil {
		t.Fatal(err)
	}
	return pod
}

func with(phase, conditions, container string) string {
	return "phase: " + phase + ", " + conditions + `, containerStatuses: [{name: app, image: "shop:2", ` + container + "}]"
}

func waiting(reason, message string) string {
	return with("Pending", neverReady, `state: {waiting: {reason: `+reason+`, message: '`+message+`'}}`)
}

func withInit(container string) string {
	return waiting("PodInitializing", "") + ", initContainerStatuses: [{name: setup, " + container + "}]"
}

func unscheduled(message string) string {
	return `phase: Pending, conditions: [{type: PodScheduled, status: "False", message: '` + message + `'}]`
}

// Each case lists all the forms that one cause takes, which must read alike.
var cases = []struct {
	name     string
	age      time.Duration
	trouble  model.Trouble
	why      string
	statuses []string
}{
	{"ready", time.Hour, model.NoTrouble, "", []string{
		with("Running", `conditions: [{type: Ready, status: "True"}]`, running+", restartCount: 1, lastState: "+crashed),
	}},
	{"a usual start", young, model.PodStarting, "", []string{
		"phase: Pending", waiting("ContainerCreating", ""), withInit(running),
		withInit("state: {terminated: {exitCode: 0}}, lastState: " + crashed),
		with("Running", neverReady, running+", started: false"), with("Running", neverReady, running),
	}},
	{"a start after the node's", young, model.PodStarting, "", []string{
		with("Running", neverReady, running+", lastState: {terminated: {reason: Unknown, exitCode: 255}}"),
	}},
	{"a crash loop", young, model.PodFailed, "container app crashes with exit code 3", []string{
		with("Running", onceReady, "state: "+crashed),
		with("Running", neverReady, "restartCount: 1, "+running+", lastState: "+crashed),
		with("Running", onceReady, "restartCount: 4, lastState: "+crashed+
			", state: {waiting: {reason: CrashLoopBackOff, message: back-off 40s}}"),
		with("Failed", neverReady, "state: "+crashed),
	}},
	{"a crashing init container", young, model.PodFailed, "init container setup crashes with exit code 3", []string{
		withInit("state: " + crashed), withInit(running + ", lastState: " + crashed),
		withInit("state: {waiting: {reason: CrashLoopBackOff}}, lastState: " + crashed),
	}},
	{"memory", young, model.PodFailed, "container app runs out of memory (OOMKilled, exit code 137)", []string{
		with("Running", onceReady, "state: {terminated: {reason: OOMKilled, exitCode: 137}}"),
	}},
	{"a missing command", young, model.PodFailed, "container app cannot run its command (exit code 128): no sh", []string{
		with("Running", neverReady, "state: {waiting: {reason: RunContainerError}}, "+
			"lastState: {terminated: {reason: StartError, exitCode: 128, message: no sh}}"),
	}},
	{"an image", young, model.PodFailed, "container app cannot pull its image shop:2 (ImagePullBackOff)", []string{
		waiting("ErrImagePull", "rpc error"), waiting("ImagePullBackOff", "Back-off pulling image"),
	}},
	{"a Secret", young, model.PodFailed,
		`container app cannot start (CreateContainerConfigError): secret "db" not found`,
		[]string{waiting("CreateContainerConfigError", `secret "db" not found`)}},
	{"a message that names the pod", young, model.PodFailed,
		`container app cannot start (CreateContainerConfigError): runs as root (pod: "…_shop(…)")`, []string{
			waiting("CreateContainerConfigError",
				`runs as root (pod: "app-v1-5d9c7b-x2x4z_shop(0e8b1c1e-1111-2222-3333-444455556666)")`),
		}},
	{"turned unready", young, model.PodFailed, "container app fails its readiness probe", []string{
		with("Running", onceReady, running), with("Running", onceReady, running+", lastState: "+crashed),
	}},
	{"slow to be ready", time.Minute, model.PodSlow, "container app has yet to pass its readiness probe", []string{
		with("Running", neverReady, running),
	}},
	{"never ready", time.Hour, model.PodFailed, "container app fails its readiness probe", []string{
		with("Running", neverReady, running),
	}},
	{"a long startup", time.Hour, model.PodSlow, "container app has yet to pass its startup probe", []string{
		with("Running", neverReady, running+", started: false"),
	}},
	{"a long init", time.Hour, model.PodSlow, "init container setup is still running", []string{withInit(running)}},
	{"a volume", time.Minute, model.PodSlow, "a pod has yet to start its containers, and its events say why", []string{
		waiting("ContainerCreating", ""),
	}},
	{"a readiness gate", time.Minute, model.PodSlow, "a pod waits for its readiness gates", []string{
		with("Running", `conditions: [{type: ContainersReady, status: "True"}, `+
			`{type: Ready, status: "False", reason: ReadinessGatesNotReady}]`, running+", ready: true"),
	}},
	{"scheduling", young, model.PodBlocked,
		"a pod cannot be scheduled: Insufficient cpu, node(s) were unschedulable", []string{
			unscheduled("0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable."),
			unscheduled("0/14 nodes are available: 11 node(s) were unschedulable, 3 Insufficient cpu. no new claims " +
				"to deallocate, preemption: 0/14 nodes are available: 3 No preemption victims found for incoming pod."),
		}},
	{"an eviction", young, model.PodRemoved, "a pod was evicted", []string{
		with("Running", `conditions: [{type: DisruptionTarget, status: "True"}]`, "state: "+crashed),
		with("Failed", onceReady, "state: "+crashed) + ", reason: Evicted",
	}},
	{"an eviction for its own limit", young, model.PodFailed, "a pod was evicted for exceeding its own storage limit",
		[]string{
			with("Failed", onceReady, "state: "+crashed) + ", reason: Evicted, " +
				"message: Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.",
			with("Failed", onceReady, "state: "+crashed) + ", reason: Evicted, " +
				`message: 'Usage of EmptyDir volume "cache" exceeds the limit "1Gi".'`,
		}},
	{"an eviction long ago", time.Hour, model.NoTrouble, "", []string{
		with("Failed", onceReady, "state: "+crashed) + ", reason: Evicted",
		with("Failed", onceReady, "state: "+crashed) + ", reason: Evicted, message: It exceeds the limit.",
	}},
	{"a lost node", time.Hour, model.PodRemoved, "the node of a pod is lost", []string{
		with("Running", `conditions: [{type: ContainersReady, status: "True"}, {type: Ready, status: "False"}]`,
			running+", ready: true"),
	}},
}

func TestEachCauseHasOneText(t *testing.T) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			want := model.PodSummary{Trouble: test.trouble, Why: test.why}
			for _, status := range test.statuses {
				pod, clock := podWith(t, status), model.NewClock(created.Add(test.age))
				if got := podstatus.Examine(pod, clock); got != want {
					t.Errorf("%s:\ngot  %+v\nwant %+v", status, got, want)
				}
				pod.Status = podstatus.Shrink(pod)
				if got := podstatus.Examine(pod, clock); got != want {
					t.Errorf("%s, once shrunk:\ngot  %+v\nwant %+v", status, got, want)
				}
			}
		})
	}
}

func TestTheEndOfADeletedPodIsNoCrash(t *testing.T) {
	pod := podWith(t, with("Failed", onceReady, "state: {terminated: {reason: Error, exitCode: 143}}"))
	pod.DeletionTimestamp = new(metav1.NewTime(created))
	if got := podstatus.Examine(pod, model.NewClock(created)); got != (model.PodSummary{Trouble: model.PodRemoved}) {
		t.Errorf("got %+v", got)
	}
}

func TestASummaryDoesNotDependOnTheOrderOfThePods(t *testing.T) {
	for _, a := range cases {
		for _, b := range cases {
			x, y := model.PodSummary{Trouble: a.trouble, Why: a.why}, model.PodSummary{Trouble: b.trouble, Why: b.why}
			if got := x.Or(y); got != y.Or(x) || got.Trouble != max(x.Trouble, y.Trouble) {
				t.Errorf("%s and %s give %+v, and in the other order %+v", a.name, b.name, got, y.Or(x))
			}
		}
	}
}

func TestRefusalsLoseWhatChanges(t *testing.T) {
	const quota = "exceeded quota: q, requested: cpu=1,pods=1, "
	for want, messages := range map[string][]string{
		quota + "limited: cpu=4,pods=9": {
			`pods "app-v1-5d9c7b-x2x4z" is forbidden: ` + quota + "used: cpu=4,pods=2, limited: cpu=4,pods=9",
			`pods "app-v1-0" is forbidden: ` + quota + "used: cpu=3500m,pods=3, limited: cpu=4,pods=9",
		},
		`admission webhook "policy" denied the request: Pod/shop/… has no owner`: {
			`admission webhook "policy" denied the request: Pod/shop/app-v1-5d9c7b-x2x4z has no owner`,
			"admission webhook \"policy\" denied the request:\n\nPod/shop/app-v1-bbbbb has no owner",
		},
		`spec.containers[0].name: Required value`: {`Pod "app-v1-x2x4z" is invalid: spec.containers[0].name: Required value`},
	} {
		for _, message := range messages {
			if got := podstatus.Refusal("app-v1", message); got.Why != "a pod is refused: "+want {
				t.Errorf("%s:\ngot  %s\nwant %s", message, got.Why, want)
			}
		}
	}
}

func TestTextFromTheClusterIsShortAndPlain(t *testing.T) {
	text := strings.Repeat("\x1b[31mé\n\xff", 5000)
	pod := podWith(t, waiting("CreateContainerError", ""))
	pod.Status.ContainerStatuses[0].State.Waiting.Message = text
	unplaced := podWith(t, unscheduled(""))
	unplaced.Status.Conditions[0].Message = text
	clock := model.NewClock(created)
	for _, got := range []model.PodSummary{
		podstatus.Examine(pod, clock), podstatus.Examine(unplaced, clock), podstatus.Refusal("app-v1", text),
	} {
		unprintable := strings.ContainsFunc(got.Why, func(r rune) bool { return !unicode.IsPrint(r) })
		if len(got.Why) > 400 || !strings.Contains(got.Why, "é") || unprintable || !utf8.ValidString(got.Why) {
			t.Errorf("got %q", got.Why)
		}
	}
}
