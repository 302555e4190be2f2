package apirules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func resources(path string, r *corev1.ResourceRequirements) error {
	if err := cmp.Or(amounts(path+".limits", r.Limits), amounts(path+".requests", r.Requests)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[name].DeepCopy() // Cmp changes its operands' representation.
		limit, limited := r.Limits[name]
		order := request.Cmp(limit.DeepCopy())
		switch {
		case (isExtended(name) || isHugePages(name)) && (!limited || order != 0):
			return fmt.Errorf("%s.requests[%q] cannot be overcommitted: set a limit of the same amount", path, name)
		case limited && order > 0:
			return fmt.Errorf("%s.requests[%q] is above its limit: lower it, or raise the limit", path, name)
		}
	}
	return nil
}

func amounts(path string, list corev1.ResourceList) error {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if err := amount(fmt.Sprintf("%s[%.80q]", path, name), name, list[name].DeepCopy()); err != nil {
			return err
		}
	}
	return nil
}

func amount(path string, name corev1.ResourceName, quantity resource.Quantity) error {
	standard := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	known := slices.Contains(standard, name) || isHugePages(name) || strings.Contains(string(name), "/")
	return cmp.Or(
		Refuse(!known, path, "is no resource: use cpu, memory, ephemeral-storage, or a name such as example.org/gpu"),
		QualifiedName(path, string(name)),
		Refuse(quantity.Sign() < 0, path, "is negative: give 0 or more"),
		Refuse(isExtended(name) && quantity.MilliValue()%1000 != 0, path, "is a fraction: give a whole number"),
	)
}

// isExtended reports whether a resource is not Kubernetes' own, as a device plugin's is.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}
