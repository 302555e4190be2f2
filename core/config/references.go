package config

import corev1 "k8s.io/api/core/v1"

// podReferences collects the fields of pod templates that name a ConfigMap or a Secret.
type podReferences struct{ configMaps, secrets []*string }

func (r *podReferences) inPod(pod *corev1.PodSpec) {
	for _, containers := range [...][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			r.inContainer(&containers[i])
		}
	}
	for i := range pod.Volumes {
		r.inVolume(&pod.Volumes[i].VolumeSource)
		r.inStorage(&pod.Volumes[i].VolumeSource)
	}
	for i := range pod.ImagePullSecrets {
		r.secret(&pod.ImagePullSecrets[i])
	}
}

func (r *podReferences) configMap(ref *corev1.LocalObjectReference) {
	r.configMaps = append(r.configMaps, &ref.Name)
}

func (r *podReferences) secret(ref *corev1.LocalObjectReference) {
	if ref != nil {
		r.secrets = append(r.secrets, &ref.Name)
	}
}

func (r *podReferences) inContainer(container *corev1.Container) {
	for _, source := range container.EnvFrom {
		if source.ConfigMapRef != nil {
			r.configMap(&source.ConfigMapRef.LocalObjectReference)
		}
		if source.SecretRef != nil {
			r.secret(&source.SecretRef.LocalObjectReference)
		}
	}
	for _, variable := range container.Env {
		source := variable.ValueFrom
		if source != nil && source.ConfigMapKeyRef != nil {
			r.configMap(&source.ConfigMapKeyRef.LocalObjectReference)
		}
		if source != nil && source.SecretKeyRef != nil {
			r.secret(&source.SecretKeyRef.LocalObjectReference)
		}
	}
}

func (r *podReferences) inVolume(volume *corev1.VolumeSource) {
	if volume.ConfigMap != nil {
		r.configMap(&volume.ConfigMap.LocalObjectReference)
	}
	if volume.Secret != nil {
		r.secrets = append(r.secrets, &volume.Secret.SecretName)
	}
	if volume.Projected == nil {
		return
	}
	for _, source := range volume.Projected.Sources {
		if source.ConfigMap != nil {
			r.configMap(&source.ConfigMap.LocalObjectReference)
		}
		if source.Secret != nil {
			r.secret(&source.Secret.LocalObjectReference)
		}
	}
}

// inStorage finds the Secrets with which volumes log in to their storage.
func (r *podReferences) inStorage(volume *corev1.VolumeSource) {
	if volume.CSI != nil {
		r.secret(volume.CSI.NodePublishSecretRef)
	}
	if volume.AzureFile != nil {
		r.secrets = append(r.secrets, &volume.AzureFile.SecretName)
	}
	if volume.FlexVolume != nil {
		r.secret(volume.FlexVolume.SecretRef)
	}
	if volume.ISCSI != nil {
		r.secret(volume.ISCSI.SecretRef)
	}
	if volume.CephFS != nil {
		r.secret(volume.CephFS.SecretRef)
	}
	if volume.Cinder != nil {
		r.secret(volume.Cinder.SecretRef)
	}
	if volume.RBD != nil {
		r.secret(volume.RBD.SecretRef)
	}
	if volume.ScaleIO != nil {
		r.secret(volume.ScaleIO.SecretRef)
	}
	if volume.StorageOS != nil {
		r.secret(volume.StorageOS.SecretRef)
	}
}
