package invariants

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (c *cluster) runningJob() {
	c.measuring(v1.AnalysisMetric{Job: &batchv1.JobSpec{}})
	c.we.put(job("first"))
}

func complete(job *batchv1.Job) {
	job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
}

func TestNoDuplicate(t *testing.T) {
	run(t, map[string]scenario{
		"two arms": {play: func(c *cluster) {
			c.withArm(1)
			c.we.put(armOf("y", "baseline"))
		}},
		"one arm twice": {want: "NoDuplicate: makes arm canary again, which is x", play: func(c *cluster) {
			c.withArm(1)
			c.we.put(armOf("y", "canary"))
		}},
		"an arm in place of a deleted one": {play: func(c *cluster) {
			c.withArm(1)
			c.they.delete(theStack("x"))
			c.we.put(armOf("y", "canary"))
		}},
		"a Job for each measurement": {play: func(c *cluster) {
			c.runningJob()
			edit(c.they, job("first"), complete)
			edit(c.we, theExperiment(), measured(v1.VerdictSuccessful, 0))
			c.we.put(job("second"))
		}},
		"two Jobs at once": {want: "NoDuplicate: runs 2 Jobs at once", play: func(c *cluster) {
			c.runningJob()
			c.we.put(job("second"))
		}},
		"a Job again, as its result was not recorded": {want: "NoDuplicate: makes 2 Jobs for 1", play: func(c *cluster) {
			c.runningJob()
			edit(c.they, job("first"), complete)
			c.we.delete(job("first"))
			c.we.put(job("first"))
		}},
		"a Job in place of a deleted one": {play: func(c *cluster) {
			c.runningJob()
			c.they.delete(job("first"))
			c.we.put(job("first"))
		}},
	})
}

func TestArmIsolation(t *testing.T) {
	version := func(name string) map[string]string { return map[string]string{"stack-version": name} }
	workload := func(stack, selected, pods string) *appsv1.Deployment {
		d := deployment(stack, 1, 1)
		d.Spec.Selector, d.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: version(selected)}, version(pods)
		return d
	}
	serviceFor := func(stack, selected string) *corev1.Service {
		s := service(stack)
		s.Spec.Selector = version(selected)
		return s
	}
	elsewhere := serviceFor("a", "x")
	elsewhere.Namespace = "other"
	puts := func(objects ...object) func(*cluster) {
		return func(c *cluster) {
			c.they.put(theSet(), theStack("a"), theExperiment(), armOf("x", "canary"))
			c.we.put(objects...)
		}
	}
	run(t, map[string]scenario{
		"a version of its own": {
			play: puts(workload("a", "a", "a"), serviceFor("a", "a"), workload("x", "x", "x"), serviceFor("x", "x")),
		},
		"its source's version": {
			play: puts(workload("a", "a", "a"), serviceFor("a", "a"), workload("x", "a", "a")),
			want: "ArmIsolation: the Service of a select the pods of arm x\n" +
				"ArmIsolation: the workload of a select the pods of arm x",
		},
		"a later Service": {
			play: puts(workload("x", "x", "x"), serviceFor("a", "x")),
			want: "ArmIsolation: the Service of a",
		},
		"a later workload": {
			play: puts(workload("x", "x", "x"), workload("a", "x", "x")),
			want: "ArmIsolation: the workload of a",
		},
		"another namespace": {play: puts(workload("x", "x", "x"), elsewhere)},
	})
}

func TestLeaks(t *testing.T) {
	atRest := func(play func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			play(c)
			c.violations = append(c.violations, c.Leaks()...)
		}
	}
	run(t, map[string]scenario{
		"an experiment under way": {play: atRest(func(c *cluster) {
			c.runningJob()
			c.we.put(armOf("x", "canary"))
		})},
		"one that has ended": {want: "NoLeak: arm ns/x\nNoLeak: Job ns/first", play: atRest(func(c *cluster) {
			c.runningJob()
			c.we.put(armOf("x", "canary"))
			c.we.end(v1.VerdictCancelled)
		})},
		"one that is gone": {want: "NoLeak: Job ns/first", play: atRest(func(c *cluster) {
			c.runningJob()
			c.they.delete(theExperiment())
		})},
		"a finished Job is kept for its logs": {play: atRest(func(c *cluster) {
			c.runningJob()
			edit(c.they, job("first"), complete)
			c.we.end(v1.VerdictCancelled)
		})},
		"a release's run": {play: atRest(func(c *cluster) { c.judging(&v1.Release{}, v1.VerdictRunning) })},
		"one that its release forgot": {
			play: atRest(func(c *cluster) { c.withArm(1) }),
			want: "NoLeak: experiment ns/trial goes on",
		},
	})
}
