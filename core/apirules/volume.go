package apirules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

func volumes(path string, list []corev1.Volume, claims []string) error {
	names := sets.New[string]()
	return Each(path, list, func(path string, v *corev1.Volume) error {
		// A claim takes the place of the template's volume of that name.
		if slices.Contains(claims, v.Name) {
			return nil
		}
		return cmp.Or(DNSLabel(path+".name", v.Name), Unique(path+".name", v.Name, names), volumeSource(path, v))
	})
}

func volumeSource(path string, v *corev1.Volume) error {
	switch {
	case alternatives(v.VolumeSource) > 1:
		return Refuse(true, path, "has more than one source: give each a volume of its own")
	case v.ConfigMap != nil:
		return cmp.Or(
			Required(path+".configMap.name", v.ConfigMap.Name),
			files(path+".configMap", v.ConfigMap.Items, v.ConfigMap.DefaultMode),
		)
	case v.Secret != nil:
		return cmp.Or(
			Required(path+".secret.secretName", v.Secret.SecretName),
			files(path+".secret", v.Secret.Items, v.Secret.DefaultMode),
		)
	case v.Projected != nil:
		return IfSet(path+".projected.defaultMode", v.Projected.DefaultMode, fileMode)
	case v.PersistentVolumeClaim != nil:
		return Required(path+".persistentVolumeClaim.claimName", v.PersistentVolumeClaim.ClaimName)
	case v.HostPath != nil:
		return hostPath(path+".hostPath", v.HostPath)
	case v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil:
		return Refuse(v.EmptyDir.SizeLimit.Sign() < 0, path+".emptyDir.sizeLimit", "is negative: give 0 or more")
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		return Claim(path+".ephemeral.volumeClaimTemplate.spec", &v.Ephemeral.VolumeClaimTemplate.Spec)
	}
	return nil
}

func hostPath(path string, source *corev1.HostPathVolumeSource) error {
	return cmp.Or(
		Required(path+".path", source.Path),
		Refuse(climbs(source.Path), path+".path", "has a .. in it: write the path without"),
		OneOf(path+".type", ptr.Deref(source.Type, ""), corev1.HostPathDirectoryOrCreate, corev1.HostPathDirectory,
			corev1.HostPathFileOrCreate, corev1.HostPathFile, corev1.HostPathSocket, corev1.HostPathCharDev,
			corev1.HostPathBlockDev),
	)
}

func files(path string, items []corev1.KeyToPath, defaultMode *int32) error {
	return cmp.Or(
		IfSet(path+".defaultMode", defaultMode, fileMode),
		Each(path+".items", items, func(path string, item *corev1.KeyToPath) error {
			return cmp.Or(
				Required(path+".key", item.Key),
				Required(path+".path", item.Path),
				relativePath(path+".path", item.Path),
				IfSet(path+".mode", item.Mode, fileMode),
			)
		}),
	)
}

func fileMode(path string, mode *int32) error {
	return Refuse(*mode < 0 || *mode > 0o777, path, "is no file mode: write it in octal with a leading 0, such as 0644")
}

func relativePath(path, value string) error {
	return Refuse(strings.HasPrefix(value, "/") || climbs(value), path,
		"leaves the volume: give a relative path with no .. in it")
}

func climbs(filePath string) bool { return slices.Contains(strings.Split(filePath, "/"), "..") }

func mounts(path string, list []corev1.VolumeMount, mountable sets.Set[string]) error {
	places := sets.New[string]()
	return Each(path, list, func(path string, mount *corev1.VolumeMount) error {
		return cmp.Or(
			Refuse(!mountable.Has(mount.Name), path+".name",
				fmt.Sprintf("is %q, which names no volume of the pod: correct it, or add the volume", mount.Name)),
			Required(path+".mountPath", mount.MountPath),
			Unique(path+".mountPath", mount.MountPath, places),
			relativePath(path+".subPath", mount.SubPath),
			relativePath(path+".subPathExpr", mount.SubPathExpr),
			Refuse(mount.SubPath != "" && mount.SubPathExpr != "", path, "has both subPath and subPathExpr: keep one"),
			OneOf(path+".mountPropagation", ptr.Deref(mount.MountPropagation, ""),
				corev1.MountPropagationNone, corev1.MountPropagationHostToContainer, corev1.MountPropagationBidirectional),
		)
	})
}

// Claim checks the spec of a PersistentVolumeClaim.
func Claim(path string, spec *corev1.PersistentVolumeClaimSpec) error {
	modes, storage := spec.AccessModes, spec.Resources.Requests[corev1.ResourceStorage]
	shared := slices.ContainsFunc(modes, func(mode corev1.PersistentVolumeAccessMode) bool {
		return mode != corev1.ReadWriteOncePod
	})
	return cmp.Or(
		Refuse(len(modes) == 0, path+".accessModes", "is empty: add one, such as ReadWriteOnce"),
		Each(path+".accessModes", modes, func(path string, mode *corev1.PersistentVolumeAccessMode) error {
			return OneOf(path, *mode, corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany,
				corev1.ReadWriteOncePod)
		}),
		Refuse(shared && slices.Contains(modes, corev1.ReadWriteOncePod), path+".accessModes",
			"has ReadWriteOncePod beside another mode: keep one"),
		Refuse(storage.Sign() <= 0, path+".resources.requests.storage", "is missing or not positive: give a size"),
		IfNotZero(path+".storageClassName", ptr.Deref(spec.StorageClassName, ""), ObjectName),
		OneOf(path+".volumeMode", ptr.Deref(spec.VolumeMode, ""),
			corev1.PersistentVolumeFilesystem, corev1.PersistentVolumeBlock),
		IfSet(path+".selector", spec.Selector, labelSelector),
	)
}
