package kube

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestShrink(t *testing.T) {
	type entries = map[string]string
	ours := []metav1.OwnerReference{{APIVersion: v1.APIVersion, Kind: "Stack", Name: "app-v1", UID: "0"}}
	theirs := []metav1.OwnerReference{{APIVersion: "example.org/v1", Kind: "Stack", Name: "app-v1", UID: "0"}}
	labels, data := entries{"team": "shop"}, entries{"colour": "blue"}
	small := func(owners []metav1.OwnerReference, labels, annotations entries) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace:       "shop",
			Name:            "app-v1",
			UID:             "1",
			ResourceVersion: "2",
			OwnerReferences: owners,
			Labels:          labels,
			Annotations:     annotations,
		}
	}
	whole := func(owners []metav1.OwnerReference, annotation string) metav1.ObjectMeta {
		meta := small(owners, labels, entries{annotation: "1", corev1.LastAppliedConfigAnnotation: "a copy"})
		meta.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl"}}
		return meta
	}
	stubOf := func(kind string, meta metav1.ObjectMeta) *model.Stub {
		return &model.Stub{TypeMeta: metav1.TypeMeta{Kind: kind}, ObjectMeta: meta}
	}
	experiment := []metav1.OwnerReference{{APIVersion: v1.APIVersion, Kind: "StackExperiment", Name: "trial", UID: "0"}}
	analysis := v1.AnalysisSpec{Args: []v1.Argument{{Name: "limit"}}}
	running := appsv1.DeploymentSpec{MinReadySeconds: 5}
	killed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}}
	containers := []corev1.ContainerStatus{
		{Name: "calm", Ready: true},
		{Name: "server", Image: "llm:1", RestartCount: 2, LastTerminationState: killed},
	}
	restarted := []corev1.ContainerStatus{{Name: "server", RestartCount: 2, LastTerminationState: killed}}
	claimed, claim := entries{v1.LabelClaimOf: "app-v1"}, whole(nil, "note")
	claim.Labels = claimed

	for name, test := range map[string]struct{ read, want model.Object }{
		"a StackSet needs no owner": {
			&v1.StackSet{ObjectMeta: whole(nil, "note"), Spec: v1.StackSetSpec{MinReadyPercent: 5}},
			&v1.StackSet{ObjectMeta: small(nil, labels, entries{"note": "1"}), Spec: v1.StackSetSpec{MinReadyPercent: 5}},
		},
		"nor does an experiment": {
			&v1.StackExperiment{ObjectMeta: whole(nil, "note"), Spec: v1.ExperimentSpec{Terminate: true}},
			&v1.StackExperiment{ObjectMeta: small(nil, labels, entries{"note": "1"}), Spec: v1.ExperimentSpec{Terminate: true}},
		},
		"or a template": {
			&v1.ClusterStackAnalysisTemplate{ObjectMeta: whole(nil, "note"), Spec: analysis},
			&v1.ClusterStackAnalysisTemplate{ObjectMeta: small(nil, labels, entries{"note": "1"}), Spec: analysis},
		},
		"our Job keeps only its status": {
			&batchv1.Job{
				ObjectMeta: whole(experiment, "note"), Spec: batchv1.JobSpec{Suspend: new(true)},
				Status: batchv1.JobStatus{Failed: 1},
			},
			&batchv1.Job{ObjectMeta: small(experiment, labels, entries{"note": "1"}), Status: batchv1.JobStatus{Failed: 1}},
		},
		"our Deployment keeps its counts": {
			&appsv1.Deployment{
				ObjectMeta: whole(ours, "note"), Spec: running,
				Status: appsv1.DeploymentStatus{ReadyReplicas: 3, Conditions: []appsv1.DeploymentCondition{{}}},
			},
			&appsv1.Deployment{
				ObjectMeta: small(ours, labels, entries{"note": "1"}), Spec: running,
				Status: appsv1.DeploymentStatus{ReadyReplicas: 3},
			},
		},
		"our HPA loses its status": {
			&autoscalingv2.HorizontalPodAutoscaler{
				ObjectMeta: whole(ours, "note"), Status: autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: 3},
			},
			&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: small(ours, labels, entries{"note": "1"})},
		},
		"our pod keeps its subdomain, its node, its readiness and why it failed": {
			&corev1.Pod{
				ObjectMeta: whole(ours, v1.AnnotationLeader),
				Spec: corev1.PodSpec{
					Subdomain: "app-v1", NodeName: "n", Containers: []corev1.Container{{Name: "server"}},
				}, Status: corev1.PodStatus{
					Phase: corev1.PodFailed, Reason: "Evicted", Message: "the node is full", InitContainerStatuses: containers,
					ContainerStatuses: containers,
					Conditions: []corev1.PodCondition{
						{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "PodFailed"}, {Type: corev1.PodScheduled},
						{Type: corev1.PodInitialized},
					},
				},
			},
			&corev1.Pod{
				ObjectMeta: small(ours, labels, entries{v1.AnnotationLeader: "1"}),
				Spec:       corev1.PodSpec{Subdomain: "app-v1", NodeName: "n"}, Status: corev1.PodStatus{
					Phase: corev1.PodFailed, Reason: "Evicted", InitContainerStatuses: restarted, ContainerStatuses: restarted,
					Conditions: []corev1.PodCondition{
						{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "PodFailed"}, {Type: corev1.PodScheduled},
					},
				},
			},
		},
		"another's pod is a name": {
			&corev1.Pod{ObjectMeta: whole(theirs, "note"), Spec: corev1.PodSpec{Subdomain: "app-v1"}},
			stubOf("Pod", small(theirs, nil, nil)),
		},
		"a claim with our label needs no owner, and keeps only its metadata": {
			&corev1.PersistentVolumeClaim{
				ObjectMeta: claim, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "disk"},
				Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
			},
			&corev1.PersistentVolumeClaim{ObjectMeta: small(nil, claimed, entries{"note": "1"})},
		},
		"one without it is a name": {
			&corev1.PersistentVolumeClaim{ObjectMeta: whole(nil, "note")},
			stubOf("PersistentVolumeClaim", small(nil, nil, nil)),
		},
		"our ControllerRevision keeps its data": {
			&appsv1.ControllerRevision{ObjectMeta: whole(ours, "note"), Data: runtime.RawExtension{Raw: []byte("{}")}},
			&appsv1.ControllerRevision{
				ObjectMeta: small(ours, labels, entries{"note": "1"}), Data: runtime.RawExtension{Raw: []byte("{}")},
			},
		},
		"an unowned Deployment is a name": {
			&appsv1.Deployment{ObjectMeta: whole(nil, "note"), Spec: running},
			stubOf("Deployment", small(nil, nil, nil)),
		},
		"so is one of another project's Stack": {
			&appsv1.Deployment{ObjectMeta: whole(theirs, "note"), Spec: running},
			stubOf("Deployment", small(theirs, nil, nil)),
		},
		"an inline ConfigMap keeps its data": {
			&corev1.ConfigMap{ObjectMeta: whole(ours, v1.AnnotationManagedKeys), Data: data},
			&corev1.ConfigMap{ObjectMeta: small(ours, labels, entries{v1.AnnotationManagedKeys: "1"}), Data: data},
		},
		"an adopted one does not": {
			&corev1.ConfigMap{ObjectMeta: whole(ours, v1.AnnotationStackGeneration), Data: data},
			stubOf("ConfigMap", small(ours, labels, entries{v1.AnnotationStackGeneration: "1"})),
		},
		"nor does a user's copy of an inline one": {
			&corev1.ConfigMap{ObjectMeta: whole(nil, v1.AnnotationManagedKeys), Data: data},
			stubOf("ConfigMap", small(nil, labels, nil)),
		},
		"a Secret loses its data and any copy in an annotation": {
			&corev1.Secret{ObjectMeta: whole(ours, v1.AnnotationManagedKeys), Data: map[string][]byte{"key": {1}}},
			stubOf("Secret", small(ours, labels, nil)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			once := Shrink(test.read)
			if difference := cmp.Diff(test.want, once); difference != "" {
				t.Errorf("(-want +have):\n%s", difference)
			}
			// What a watch delivers may be shrunk twice.
			if difference := cmp.Diff(test.want, Shrink(once)); difference != "" {
				t.Errorf("the second time (-want +have):\n%s", difference)
			}
		})
	}
}

func TestOnlyWhatIsLentIsKeptWhole(t *testing.T) {
	meta := func(label string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Name: "shop", Labels: map[string]string{label: "shop"},
			Annotations: map[string]string{
				corev1.LastAppliedConfigAnnotation: `{"note":"the-manifest"}`, "note": "the-annotation",
			},
		}
	}
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "the-image"}}}}
	deployment := func(label string) model.Object {
		return &appsv1.Deployment{ObjectMeta: meta(label), Spec: appsv1.DeploymentSpec{Template: template}}
	}
	service := func(label string) model.Object {
		spec := corev1.ServiceSpec{Selector: map[string]string{"app": "the-selector"}, ClusterIP: "the-address"}
		return &corev1.Service{ObjectMeta: meta(label), Spec: spec}
	}
	for name, test := range map[string]struct {
		read model.Object
		want string
	}{
		"a foreign Deployment":  {deployment("team"), ""},
		"one that has opted in": {deployment(v1.LabelReleasedBy), "annotation image"},
		"one that is leaving":   {deployment(v1.LabelBorrowedBy), "annotation image"},
		"a foreign Service":     {service("team"), "selector"},
		"a pinned one":          {service(v1.LabelBorrowedBy), "annotation selector address"},
		"a ReplicaSet": {
			&appsv1.ReplicaSet{ObjectMeta: meta("team"), Spec: appsv1.ReplicaSetSpec{Template: template}}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := string(change.Encode(Shrink(Shrink(test.read))))
			kept := slices.DeleteFunc(strings.Fields("manifest annotation image selector address"), func(word string) bool {
				return !strings.Contains(text, "the-"+word)
			})
			if got := strings.Join(kept, " "); got != test.want {
				t.Errorf("it keeps %q, want %q: %s", got, test.want, text)
			}
		})
	}
}
