package kruise

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// A revision is named NAME-HASH, and its template is kept in a ControllerRevision of that name.

// hashOf takes a revision's name, or a hash.
func hashOf(revision string) string { return revision[strings.LastIndexByte(revision, '-')+1:] }

// storeRevision returns the revision of a CloneSet's template. An earlier template gets its earlier one back.
func (c *Controller) storeRevision(ctx context.Context, set *cloneSet) (string, error) {
	template, err := json.Marshal(set.Spec.Template)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(template)
	name := set.Name + "-" + hex.EncodeToString(sum[:5])
	if name == set.Status.UpdateRevision {
		return name, nil
	}
	_, err = c.kube.AppsV1().ControllerRevisions(set.Namespace).Create(ctx, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, Kind)},
		},
		Data: runtime.RawExtension{Raw: template}, Revision: set.Generation,
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		err = nil
	}
	return name, err
}

func (c *Controller) storedTemplate(ctx context.Context, namespace, revision string) (*corev1.PodTemplateSpec, error) {
	stored, err := c.kube.AppsV1().ControllerRevisions(namespace).Get(ctx, revision, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	template := new(corev1.PodTemplateSpec)
	return template, json.Unmarshal(stored.Data.Raw, template)
}
