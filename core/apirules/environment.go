package apirules

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func variable(path string, v *corev1.EnvVar) error {
	return cmp.Or(
		variableName(path+".name", v.Name),
		Refuse(v.Value != "" && v.ValueFrom != nil, path, "has both value and valueFrom: keep one"),
		IfSet(path+".valueFrom", v.ValueFrom, valueSource),
	)
}

func variableName(path, name string) error {
	return Format(path, name, validation.IsRelaxedEnvVarName(name), "use printable ASCII characters other than =")
}

func valueSource(path string, source *corev1.EnvVarSource) error {
	return cmp.Or(
		Refuse(alternatives(*source) != 1, path, "needs exactly one source, such as secretKeyRef: check its indentation"),
		IfSet(path+".fieldRef", source.FieldRef, podField),
		IfSet(path+".resourceFieldRef", source.ResourceFieldRef, resourceField),
		IfSet(path+".configMapKeyRef", source.ConfigMapKeyRef, func(path string, ref *corev1.ConfigMapKeySelector) error {
			return cmp.Or(ObjectName(path+".name", ref.Name), ConfigKey(path+".key", ref.Key))
		}),
		IfSet(path+".secretKeyRef", source.SecretKeyRef, func(path string, ref *corev1.SecretKeySelector) error {
			return cmp.Or(ObjectName(path+".name", ref.Name), ConfigKey(path+".key", ref.Key))
		}),
	)
}

var (
	metadataEntry = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)
	resourceBound = regexp.MustCompile(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$`)
)

func podField(path string, ref *corev1.ObjectFieldSelector) error {
	version, fieldPath := OneOf(path+".apiVersion", ref.APIVersion, "v1"), path+".fieldPath"
	entry := metadataEntry.FindStringSubmatch(ref.FieldPath)
	switch {
	case entry != nil && entry[1] == "annotations":
		return cmp.Or(version, QualifiedName(fieldPath, strings.ToLower(entry[2])))
	case entry != nil:
		return cmp.Or(version, QualifiedName(fieldPath, entry[2]))
	case ref.FieldPath == "spec.host": // The old name of spec.nodeName is still accepted.
		return version
	}
	return cmp.Or(version, Required(fieldPath, ref.FieldPath), OneOf(fieldPath, ref.FieldPath,
		"metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels['KEY']", "metadata.annotations['KEY']",
		"spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"))
}

func resourceField(path string, ref *corev1.ResourceFieldSelector) error {
	return Refuse(!resourceBound.MatchString(ref.Resource), path+".resource",
		"is no limit or request: give one such as limits.cpu or requests.memory")
}

func variableSource(path string, source *corev1.EnvFromSource) error {
	// Here the API server checks a name as if it were a prefix, which may end in a dash.
	name := func(path, name string) error { return ObjectName(path+".name", strings.TrimSuffix(name, "-")) }
	return cmp.Or(
		IfNotZero(path+".prefix", source.Prefix, variableName),
		Refuse(alternatives(*source) != 1, path, "needs either configMapRef or secretRef: give each an item of its own"),
		IfSet(path+".configMapRef", source.ConfigMapRef, func(path string, ref *corev1.ConfigMapEnvSource) error {
			return name(path, ref.Name)
		}),
		IfSet(path+".secretRef", source.SecretRef, func(path string, ref *corev1.SecretEnvSource) error {
			return name(path, ref.Name)
		}),
	)
}
