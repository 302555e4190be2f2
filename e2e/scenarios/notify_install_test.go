package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const receiversExample = "docs/examples/controller/receivers.yaml"

// assertReceiversMounted checks that the example reaches the pod in a way that lets an edit follow, with some Secrets.
func assertReceiversMounted(t *testing.T, objects []*unstructured.Unstructured, secrets ...string) {
	t.Helper()
	const folder = "/etc/stackshift-receivers"
	pod, file := podOf(t, objects), only[corev1.ConfigMap](t, objects, "ConfigMap")
	assert.Contains(t, pod.Containers[0].Args, "--notification-receivers="+folder+"/receivers.yaml")
	assert.YAMLEq(t, readFile(t, receiversExample), file.Data["receivers.yaml"])
	assert.Equal(t, only[appsv1.Deployment](t, objects, "Deployment").Namespace, file.Namespace)

	sources := map[string]string{}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			sources[volume.Name] = "Secret " + volume.Secret.SecretName
		} else {
			sources[volume.Name] = "ConfigMap " + volume.ConfigMap.Name
		}
	}
	mounted, want := map[string]string{}, map[string]string{folder: "ConfigMap " + file.Name}
	for _, mount := range pod.Containers[0].VolumeMounts {
		assert.Empty(t, mount.SubPath, "it would hide an edit")
		mounted[mount.MountPath] = sources[mount.Name]
	}
	for _, secret := range secrets {
		want[folder+"/"+secret] = "Secret " + secret
	}
	assert.Equal(t, want, mounted)
}

func TestHelmMountsReceiversSoThatAnEditReplacesNoPod(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "stackshift")
	example := "notifications:\n  " + strings.ReplaceAll(readFile(t, receiversExample), "\n", "\n  ")
	assertReceiversMounted(t, h.render(example), "audit", "pagerduty", "slack", "teams")

	guide := blockOf(t, "guides/notifications.md", "notifications:")
	before, after := h.render(guide), h.render(strings.Replace(guide, "#shop-releases", "#other", 1))
	assert.NotEqual(t, only[corev1.ConfigMap](t, before, "ConfigMap"), only[corev1.ConfigMap](t, after, "ConfigMap"))
	assert.Equal(t, only[appsv1.Deployment](t, before, "Deployment"), only[appsv1.Deployment](t, after, "Deployment"))

	for values, want := range map[string]string{
		`notifications: {receivers: [{name: a, type: slack}]}`:                 "/notifications/receivers/0/type",
		`notifications: {receivers: [{name: a, type: Slack, urlFile: slack}]}`: "/notifications/receivers/0/urlFile",
		`extraArgs: [--notification-receivers=a]`:                              "set notifications.receivers",
	} {
		_, err := h.try(h.with([]string{values}, "template", "--set=crds.install=false", releaseName)...)
		require.ErrorContains(t, err, want, values)
	}
}

func TestTheGuidesOverlayMountsReceivers(t *testing.T) {
	t.Parallel()
	overlay := "resources: [../stackshift/docs/install]\n" + blockOf(t, "guides/notifications.md", "configMapGenerator:")
	objects := kustomize(t, overlay, receiversExample)
	assertReceiversMounted(t, objects, "slack")
	assert.Equal(t, "stackshift-receivers", only[corev1.ConfigMap](t, objects, "ConfigMap").Name, "an edit keeps the name")
}
