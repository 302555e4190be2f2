package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	coscheduling "sigs.k8s.io/scheduler-plugins/apis/scheduling/v1alpha1"
	volcano "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// podGroupKinds returns the kinds of PodGroup that come with a CRD.
func podGroupKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		volcano.SchemeGroupVersion.WithKind("PodGroup"), coscheduling.SchemeGroupVersion.WithKind("PodGroup"),
	}
}

// CoschedulingCRD returns the CRD of PodGroups that scheduler-plugins ships. Nothing acts on those.
func CoschedulingCRD(ctx context.Context) (CRDs, error) {
	module, err := moduleDir(ctx, "sigs.k8s.io/scheduler-plugins")
	if err != nil {
		return nil, err
	}
	return manifest.Read(filepath.Join(module, "config/crd/bases/scheduling.x-k8s.io_podgroups.yaml"))
}

// VolcanoCRD returns the CRD of Volcano's PodGroups. Nothing acts on those.
// Volcano's API module has no CRDs, so controller-gen makes this one from its Go types and their validation markers.
func VolcanoCRD(ctx context.Context) (CRDs, error) {
	repository, err := moduleDir(ctx, productModule)
	if err != nil {
		return nil, err
	}
	tool, err := outputOf(ctx, "go", "-C", filepath.Join(repository, ".tools"), "tool", "-n", "controller-gen")
	if err != nil {
		return nil, err
	}
	generated, err := outputOf(ctx, strings.TrimSpace(tool),
		"crd", "paths=volcano.sh/apis/pkg/apis/scheduling/v1beta1", "output:stdout")
	if err != nil {
		return nil, err
	}
	crds, err := manifest.Parse([]byte(generated))
	isOther := func(crd *unstructured.Unstructured) bool { return crd.GetName() != "podgroups."+volcano.GroupName }
	return slices.DeleteFunc(crds, isOther), err
}

func outputOf(ctx context.Context, program string, args ...string) (string, error) {
	var complaints strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}
	return string(out), nil
}
