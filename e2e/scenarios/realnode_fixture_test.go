package scenarios

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	"github.com/stackshift-io/stackshift/e2e/sandbox/history"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const controllerNamespace = "stackshift-system"

// rerunWithRealNode has a second process run the test, with the subtests that -run selects.
func rerunWithRealNode(t *testing.T) {
	t.Helper()
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	var output strings.Builder
	require.NoError(t, sandbox.RunWithRealNode(t.Context(), sandbox.Rerun{
		Args:     []string{"-test.v", "-test.timeout=20m", "-test.run=^" + t.Name() + "$/" + subtests},
		Commands: []string{"kubectl-stackset", "traffic"},
		Output:   io.MultiWriter(&output, t.Output()),
	}))
	require.Contains(t, output.String(), "--- PASS: "+t.Name()+"/", "no scenario ran")
}

// installation is a cluster with a real node, on which the chart has installed two replicas of the controller.
type installation struct {
	cluster *sandbox.Cluster
}

// install also fails the test if the API server ever refuses the controller for want of a right.
func install(t *testing.T) installation {
	t.Helper()
	// The chart brings the product's own CRDs.
	foreignCRDs := func(crds sandbox.CRDs) (sandbox.CRDs, error) {
		crds = slices.DeleteFunc(crds, func(crd *unstructured.Unstructured) bool {
			return strings.Contains(crd.GetName(), "stack")
		})
		return withGatewayCRDs(t.Context(), gateway.Resources...)(crds)
	}
	in := installation{newCluster(t, sandbox.Options{RealNode: true, EditCRDs: foreignCRDs})}
	t.Cleanup(func() {
		requests, err := in.cluster.PodRequests()
		assert.NoError(t, err)
		assert.NotEmpty(t, requests)
		for _, request := range requests {
			// The controller replaces what a scenario's ending deletes, until its StackSet is gone too.
			if !strings.Contains(request.Status.Message, "because it is being terminated") {
				assert.NotEqual(t, http.StatusForbidden, request.Status.Code, request.Status.Message)
			}
		}
	})
	in.applyChart(t)
	return in
}

// applyChart installs or upgrades the controller, and waits until its pods are ready.
func (in installation) applyChart(t *testing.T, values ...string) {
	t.Helper()
	repository, tag, _ := strings.Cut(sandbox.ControllerImage, ":")
	own := fmt.Sprintf(`{clusterDomains: [%s], image: {repository: %s, tag: %s}, `+
		`leaderElection: {enabled: true}, features: {groups: true, serviceSplit: true, workloadRefs: true}}`,
		sandbox.ClusterDomain, repository, tag)
	newHelm(t, in.cluster, controllerNamespace).apply(append([]string{own}, values...)...)
	in.awaitControllers(t)
}

func (in installation) awaitControllers(t *testing.T) {
	t.Helper()
	s := in.controllers(t)
	s.eventually(func(t *assert.CollectT) {
		deployment := s.deployment(t, releaseName)
		status := deployment.Status
		assert.Equal(t, deployment.Generation, status.ObservedGeneration)
		assert.Equal(t, []int32{2, 2, 2}, []int32{status.Replicas, status.UpdatedReplicas, status.ReadyReplicas},
			"%s", s.describePods(t))
	})
}

// controllers returns the controller's namespace, to read from.
func (in installation) controllers(t *testing.T) *scenario {
	return &scenario{t: t, cluster: in.cluster, namespace: controllerNamespace}
}

// newScenario returns a namespace that the installed controller manages.
func (in installation) newScenario(t *testing.T) *scenario {
	t.Helper()
	s := newNamespace(t, in.cluster)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("The scenario's pods:\n%s\nThe controller's:\n%s", s.describePods(t), in.controllers(t).describePods(t))
		}
	})
	s.eventually(func(t *assert.CollectT) {
		get(s.t.Context(), t, s.cluster.Kube.CoreV1().ServiceAccounts(s.namespace), "default")
	})
	return s
}

// describePods prints each pod's last log lines, and the namespace's warnings. It also works in a test's cleanup.
func (s *scenario) describePods(t require.TestingT) string {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	client := s.cluster.Kube.CoreV1().Pods(s.namespace)
	list, err := client.List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	var text strings.Builder
	for _, pod := range list.Items {
		log, err := client.GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(20))}).DoRaw(ctx)
		if err != nil {
			log = []byte(err.Error())
		}
		fmt.Fprintf(&text, "%s is %s:\n%s\n", pod.Name, pod.Status.Phase, log)
	}
	events := s.cluster.Kube.CoreV1().Events(s.namespace)
	warnings, err := events.List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
	require.NoError(t, err)
	for _, event := range warnings.Items {
		fmt.Fprintf(&text, "%s: %s: %s\n", event.InvolvedObject.Name, event.Reason, event.Message)
	}
	return text.String()
}

// madeBy tells whether a pod's request made a change.
func madeBy(change history.Change) func(controlplane.PodRequest) bool {
	return func(request controlplane.PodRequest) bool {
		object := request.Object
		if request.Status.Code >= http.StatusMultipleChoices ||
			object.Resource != change.Resource || object.Namespace != change.Namespace {
			return false
		}
		if request.Verb == "delete" {
			// The reply to a deletion seldom has a version, but the controller names the one that it deletes.
			old, existed := change.Old.(metav1.Object)
			return existed && old.GetResourceVersion() == request.Sent.Preconditions.ResourceVersion
		}
		// A write that changes nothing returns the version that it was sent with.
		version := request.Returned.Metadata.ResourceVersion
		return version == strconv.FormatInt(change.Revision, 10) && version != request.Sent.Metadata.ResourceVersion
	}
}

// controllerVerbs returns the verbs of the requests that the checker holds to have changed an object.
func (s *scenario) controllerVerbs(resource schema.GroupVersionResource, name string) (verbs []string) {
	s.t.Helper()
	changes, err := s.history.Changes(patiently(s.t))
	require.NoError(s.t, err)
	requests, err := s.cluster.PodRequests()
	require.NoError(s.t, err)
	for _, change := range changes {
		i := slices.IndexFunc(requests, madeBy(change))
		if i >= 0 && change.Resource == resource.Resource && change.Name == name {
			verbs = append(verbs, requests[i].Verb)
		}
	}
	return slices.Compact(verbs)
}

// deployContainers deploys v1 of the real node's application, with the product's own drain time.
func (s *scenario) deployContainers(plan string, edits ...edit) releasedApp {
	s.t.Helper()
	a := releasedApp{s.deploy("app", append([]edit{s.releasePlan(plan), inContainers}, edits...)...)}
	a.awaitStable("v1")
	return a
}

func inContainers(set *zv1.StackSet) {
	set.Spec.StackLifecycle.DrainSeconds = nil
	container := &set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0]
	container.Image = realnode.AppImage
	container.Env = []corev1.EnvVar{{Name: "VERSION", ValueFrom: &corev1.EnvVarSource{
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + zv1.LabelStackVersion + "']"},
	}}}
	container.ReadinessProbe = probeOf("/ready")
}

// probeOf is patient, so that a busy machine makes no pod unready.
func probeOf(path string) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:   corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(appPort)}},
		PeriodSeconds:  1,
		TimeoutSeconds: 15,
	}
}

// awaitTerminated waits until a version has no pod left, and checks that each ended in good order on SIGTERM.
// It leaves out a pod that was never ready, which an autoscaler may take back before its program heeds the signal.
func (a releasedApp) awaitTerminated(version string) {
	a.t.Helper()
	prefix := a.name + "-" + version + "-"
	a.eventually(func(t *assert.CollectT) {
		for _, name := range a.names(t, pods) {
			assert.NotContains(t, name, prefix)
		}
	})
	endings := map[string]*corev1.ContainerStateTerminated{}
	a.eachPodState(prefix, func(pods map[string]*corev1.Pod) {
		for name, pod := range pods {
			for _, container := range pod.Status.ContainerStatuses {
				if _, wasReady := endings[name]; wasReady || container.Ready {
					endings[name] = container.State.Terminated
				}
			}
		}
	})
	require.NotEmpty(a.t, endings)
	for name, ending := range endings {
		require.NotNil(a.t, ending, name)
		assert.Equal(a.t, "SIGTERM", ending.Message, name)
		assert.Zero(a.t, ending.ExitCode, name)
	}
}

// startTraefik gives the scenario a Traefik of its own, which takes its requests.
func (s *scenario) startTraefik() {
	s.t.Helper()
	traefik, err := s.cluster.StartDefaultGateway(patiently(s.t), s.namespace)
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		if traefik.Close(); s.t.Failed() {
			s.t.Logf("Traefik's last log lines:\n%s", traefik.Log())
		}
	})
	s.front = traefik
}
