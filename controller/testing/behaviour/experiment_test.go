package behaviour_test

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const oneArm = `duration: 5m, arms: [{name: a, ` + ownPods + `}]`

func TestTheDurationCountsFromWhenTheArmsAreReady(t *testing.T) {
	f := newFixture(t).withTemplates()
	f.ReadyAtMost["try-a"] = 0
	f.tryOut(oneArm + `, analysis: [{template: always}]`)
	f.wait(9 * time.Minute)
	f.wantCondition(f.experiment("try"), v1.ConditionReconciling, v1.ReasonArmsNotReady, "arm a is not ready")
	wantEqual(t, "metrics", f.experiment("try").Status.Metrics, nil)

	clear(f.ReadyAtMost)
	f.wait(290 * time.Second)
	f.wantRunning("try")
	f.wait(20 * time.Second)
	f.wantVerdict("try", v1.VerdictSuccessful, v1.ReasonCompleted)
	f.wantAll(model.KindStack)
	f.wantAll(deployment.KindDeployment)
}

func TestAnExperimentEndsEarly(t *testing.T) {
	for name, c := range map[string]struct {
		deed   func(*fixture)
		phase  v1.Verdict
		reason v1.Reason
		words  string
	}{
		"terminate": {
			func(f *fixture) { edit(f, "try", func(e *v1.StackExperiment) { e.Spec.Terminate = true }) },
			v1.VerdictCancelled,
			v1.ReasonExperimentCancelled,
			"spec.terminate",
		},
		"lost arm": {
			func(f *fixture) { f.Delete(model.KindStack, "try-a") },
			v1.VerdictCancelled,
			v1.ReasonExperimentCancelled,
			"arm a was deleted",
		},
		"bad value": {
			func(f *fixture) { f.measure(badRate) }, v1.VerdictFailed, v1.ReasonAnalysisFailed, "the last value was 0.5",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).withTemplates()
			f.tryOut(oneArm + `, analysis: [{template: always, requiredForCompletion: false}]`)
			c.deed(f)
			f.wait(time.Minute)
			f.wantVerdict("try", c.phase, c.reason, c.words)
			f.wantAll(model.KindStack)
		})
	}
}

func TestAnExperimentThatCannotStartEndsAtItsDeadline(t *testing.T) {
	for spec, words := range map[string]string{
		`arms: []`:                           "both empty",
		`arms: [{name: a}]`:                  "arms[0].stackName and podTemplate exclude each other",
		`arms: [{name: a, podTemplate: {}}]`: "containers is empty",
		`arms: [{name: a, stackName: x}]`:    `stackName is "x"`,
		`arms: [{name: a, ` + ownPods + `}, {name: a, ` + ownPods + `}]`: "arms[1].name",
		`candidate: x, analysis: [{template: thrice}]`:                   `candidate is "x"`,
		`analysis: [{template: thrice, clusterScope: true}]`:             "no such template",
	} {
		t.Run(words, func(t *testing.T) {
			f := newFixture(t).withTemplates()
			f.tryOut(spec + ", progressDeadline: 2m")
			f.wantStalled(f.experiment("try"), v1.ReasonInvalidSpec, words)
			f.wantWarning("try", "ExperimentStalled", words)
			f.wantAll(model.KindStack)
			f.wait(2 * time.Minute)
			f.wantVerdict("try", v1.VerdictError, v1.ReasonInvalidSpec, words)
		})
	}
}

func TestAMissingTemplateMayStillCome(t *testing.T) {
	f := newFixture(t).withTemplates()
	f.tryOut(`analysis: [{template: late, clusterScope: true}]`)
	spec := get[*v1.StackAnalysisTemplate](f, "smoke").Spec
	f.Commit(&change.Write{
		Want: &v1.ClusterStackAnalysisTemplate{ObjectMeta: metav1.ObjectMeta{Name: "late"}, Spec: spec},
	})
	f.settle()
	f.wantVerdict("try", v1.VerdictSuccessful, v1.ReasonCompleted)
}

func TestAnArmCopiesAStackAndJoinsNothingOfIts(t *testing.T) {
	f := deploy(t, sim.Autoscaled(2, 5),
		template(`{configurationResources: [{configMap: {name: app-v1-settings, data: {a: b}}}]}`)).withTemplates()
	f.tryOut(
		`duration: 1m, arms: [{name: a, stackName: app-v1, replicas: 3, labels: {stack-version: v1, role: trial}, ` +
			`annotations: {note: x}}]`,
	)
	f.wantRunning("try")
	pods := get[*appsv1.Deployment](f, "try-a").Spec
	wantEqual(t, "pod labels", pods.Template.Labels,
		map[string]string{"application": "app", "stackset": "app", "stack-version": "try-a", "role": "trial"})
	wantEqual(t, "annotation and size", []any{pods.Template.Annotations["note"], *pods.Replicas}, []any{"x", int32(3)})
	wantEqual(t, "selector", get[*corev1.Service](f, "try-a").Spec.Selector,
		map[string]string{"stackset": "app", "stack-version": "try-a"})
	f.wantAll(model.KindHPA, "app-v1")
	f.wantAll(skipper.KindIngress, "app-v1", "app-v1-traffic-segment")
	wantEqual(t, "Stacks of the StackSet", f.set().Status.Stacks, 1)
	f.wait(time.Minute)
	f.wantAll(model.KindStack, "app-v1")
	f.wantAll(model.KindConfigMap, "app-v1-settings")
}

func TestAnArmWaitsOutMinReadySeconds(t *testing.T) {
	f := deploy(t, template(`{minReadySeconds: 30}`)).withTemplates()
	f.tryOut(`duration: 1m, arms: [{name: own, stackName: app-v1, minReadySeconds: 0}, {name: copied, stackName: app-v1}]`)
	f.wantCondition(f.experiment("try"), v1.ConditionReconciling, v1.ReasonArmsNotReady, "arm copied", "30 seconds")
	edit(f, "try-copied", func(d *appsv1.Deployment) { d.Status.AvailableReplicas = 1 })
	f.wait(time.Minute)
	f.wantVerdict("try", v1.VerdictSuccessful, v1.ReasonCompleted)
}

func TestAnArmStepsAroundTakenNames(t *testing.T) {
	f := newFixture(t).withTemplates()
	f.Put(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "try-a"}})
	f.Put(&v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: "try-a-1"}})
	f.tryOut(oneArm)
	f.wantRunning("try")
	wantEqual(t, "arms", f.experiment("try").Status.Arms, []v1.ArmStatus{{Name: "a", Stack: "try-a-2", Collisions: 2}})
	wantEqual(t, "warnings", f.warnings(), nil)
	f.wait(5 * time.Minute)
	f.wantAll(model.KindStack, "try-a-1")
	f.wantAll(model.KindService, "try-a")
}

func TestTwoStacksThatClaimOneArmAreReported(t *testing.T) {
	f := newFixture(t).withTemplates()
	f.tryOut(oneArm)
	twin := get[*v1.Stack](f, "try-a").DeepCopy()
	twin.Name, twin.UID, twin.Labels[v1.LabelStackVersion] = "twin", "", "twin"
	f.Put(twin)
	f.settle()
	f.wantStalled(f.experiment("try"), v1.ReasonArmClaimedTwice, "delete twin")
	f.wait(5 * time.Minute)
	f.wantAll(model.KindStack)
}

func TestExperimentsObeyAndInheritTheControllerAnnotation(t *testing.T) {
	options := sim.DefaultOptions()
	options.ControllerID = "mine"
	f := newFixtureWith(t, options).withTemplates()
	f.tryOut(oneArm)
	wantEqual(t, "the status of another's experiment", f.experiment("try").Status.Phase, "")
	f.Delete(model.KindExperiment, "try")

	f.create(sim.Annotated(keyController, "mine"), releasePlan(`steps: [{experiment: {`+oneArm+`}}]`))
	f.change(sim.Version("v2"))
	wantEqual(t, "annotations",
		[]string{f.experiment(stepRun).Annotations[keyController], f.stack("v2-1-1-a").Annotations[keyController]},
		[]string{"mine", "mine"},
	)
	f.wait(5 * time.Minute)
}

func TestAJobIsAMeasurement(t *testing.T) {
	for end, want := range map[batchv1.JobConditionType]v1.Verdict{
		batchv1.JobComplete: v1.VerdictSuccessful,
		batchv1.JobFailed:   v1.VerdictFailed,
		"":                  v1.VerdictError,
	} {
		t.Run(string(want), func(t *testing.T) {
			f := deploy(t).withTemplates()
			f.JobsEnd = ""
			f.tryOut(`candidate: app-v1, analysis: [{template: smoke}]`)
			f.Restart()
			f.settle()
			jobs := f.names(job.Kind)
			if len(jobs) != 1 {
				t.Fatalf("the Jobs are %q", jobs)
			}
			spec := get[*batchv1.Job](f, jobs[0]).Spec
			var variables []string
			for _, variable := range spec.Template.Spec.Containers[0].Env {
				variables = append(variables, variable.Name)
			}
			wantEqual(t, "variables", strings.Join(variables, " "),
				"CANDIDATE_HOST CANDIDATE_NAME CANDIDATE_ROUTEID CANDIDATE_SERVICE CANDIDATE_VERSION NAMESPACE STACKSET OWN")
			wantEqual(t, "TTL and deadline", []any{spec.TTLSecondsAfterFinished == nil, *spec.ActiveDeadlineSeconds},
				[]any{true, int64(600)})

			f.JobsEnd = end
			f.wait(time.Hour)
			wantEqual(t, "phase", f.experiment("try").Status.Phase, want)
			if end == "" {
				jobs = nil // Only one that has ended is kept, for its logs.
			}
			f.wantAll(job.Kind, jobs...)
		})
	}
}
