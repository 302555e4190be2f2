package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/quantity"
)

// admit works out what applying a manifest would store, or reports why it would be refused.
func (r *run) admit(ctx context.Context, m *manifest) error {
	if r.Cluster == nil {
		r.admitLocally(m, m.written.Object)
		return nil
	}
	live, err := r.Cluster.resourceOf(m.key).Get(ctx, m.key.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return r.admitByCluster(ctx, m, nil)
	case apierrors.IsForbidden(err) && m.isTemplate():
		r.report.note("you may not read %s, so it is planned as new, and checked against the built-in schema",
			refOf(m.key))
		r.admitLocally(m, m.written.Object)
		return nil
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", refOf(m.key), err)
	}
	m.live = r.index.Get(m.key)
	if m.live == nil {
		m.live, _ = toTyped(m.key.Kind, live.Object) // An object that cannot be read is planned as new.
	}
	return r.admitByCluster(ctx, m, live)
}

// admitByCluster asks the cluster for a dry run of the manifest. live is nil if the object does not exist.
func (r *run) admitByCluster(ctx context.Context, m *manifest, live *unstructured.Unstructured) error {
	patch, err := clientSidePatch(m, live)
	if err != nil {
		r.report.refuse(m.Errorf("", "cannot be merged with the cluster's object: %v", err))
		return nil
	}
	stored, err := r.Cluster.dryRun(ctx, m, live != nil, patch)
	if err == nil {
		m.stored, err = toTyped(m.key.Kind, stored.Object)
		if err != nil {
			r.report.refuse(m.Errorf("", "%v", err))
		}
		return nil
	}

	const checkedLocally = "checked against the built-in schema and no admission policy"
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		switch {
		case lacksRights(refusal):
			r.report.note("you may not apply %s, so it is merged here, and %s", refOf(m.key), checkedLocally)
			return r.mergeLocally(m, live, patch)
		case apierrors.IsNotFound(refusal) && r.newNamespaces[m.key.Namespace]:
			r.report.note("namespace %s is yet to be made, so its objects are %s", m.key.Namespace, checkedLocally)
			return r.mergeLocally(m, live, patch)
		case objectsToManifest(refusal):
			r.report.refuse(explainRefusal(m, &refusal.ErrStatus))
			return nil
		}
	}
	return fmt.Errorf("the dry run of %s failed: %w", refOf(m.key), err)
}

// clientSidePatch returns the patch that kubectl apply would send. It sets what
// the manifest has, and removes only what the last manifest to be applied had.
func clientSidePatch(m *manifest, live *unstructured.Unstructured) ([]byte, error) {
	written := change.Encode(m.written.Object)
	if live == nil {
		return written, nil
	}
	// An annotation that stays keeps the patch from removing all annotations at once, with those of others.
	modified := m.written.DeepCopy()
	record := map[string]string{corev1.LastAppliedConfigAnnotation: string(written)}
	modified.SetAnnotations(change.Overlay(modified.GetAnnotations(), record))

	lastApplied := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	return jsonmergepatch.CreateThreeWayJSONMergePatch(
		lastApplied, change.Encode(modified.Object), change.Encode(live.Object))
}

// lacksRights tells a lack of rights from a policy's objection to the manifest.
// The API server gives both the same code and reason, so only its message differs.
func lacksRights(refusal *apierrors.StatusError) bool {
	if !apierrors.IsForbidden(refusal) {
		return false
	}
	message := refusal.ErrStatus.Message
	return strings.Contains(message, " cannot patch resource ") || strings.Contains(message, " cannot create resource ")
}

// objectsToManifest reports whether a refusal is about the manifest, and not about the server or the user's login.
func objectsToManifest(refusal *apierrors.StatusError) bool {
	if apierrors.IsTooManyRequests(refusal) || apierrors.IsUnauthorized(refusal) {
		return false
	}
	return refusal.ErrStatus.Code < http.StatusInternalServerError
}

// explainRefusal turns the API server's refusal into one problem for each field that it names.
func explainRefusal(m *manifest, status *metav1.Status) error {
	details := cmp.Or(status.Details, &metav1.StatusDetails{})
	if status.Reason == metav1.StatusReasonNotFound && details.Kind != "namespaces" {
		return m.Errorf("kind", "the cluster does not know %s: install the CRDs", m.key.Kind)
	}
	var problems []error
	for _, cause := range details.Causes {
		switch {
		case strings.HasPrefix(cause.Field, "spec") || strings.HasPrefix(cause.Field, "metadata"):
			problems = append(problems, m.Errorf(cause.Field, "%s", withoutPlace(cause.Message)))
		case cause.Field == "patch":
			// The message repeats the whole object before it comes to the point.
			if _, fields, ok := strings.Cut(cause.Message, "strict decoding error: "); ok {
				problems = append(problems, m.Errorf("", "%s: remove it, or update the CRDs", fields))
			}
		}
	}
	return cmp.Or(errors.Join(problems...), m.Errorf("", "the cluster refuses it: %s", status.Message))
}

// mergeLocally applies the patch here, for a manifest of which the cluster can make no dry run.
func (r *run) mergeLocally(m *manifest, live *unstructured.Unstructured, patch []byte) error {
	if live == nil {
		r.admitLocally(m, m.written.Object)
		return nil
	}
	var fields map[string]any
	merged, err := jsonpatch.MergePatch(change.Encode(live.Object), patch)
	if err == nil {
		err = json.Unmarshal(merged, &fields)
	}
	if err != nil {
		return fmt.Errorf("cannot merge %s: %w", refOf(m.key), err)
	}
	r.admitLocally(m, fields)
	return nil
}

// admitLocally stands in for the API server: it checks an object's fields against the built-in CRD, and sets defaults.
func (r *run) admitLocally(m *manifest, fields map[string]any) {
	if err := conform(m, schemas[m.key.Kind](), fields, ""); err != nil {
		r.report.refuse(err)
		return
	}
	if broken := r.rules.check(m, schemas[m.key.Kind](), fields, ""); broken != nil {
		r.report.refuse(errors.Join(broken...))
		return
	}
	obj, err := toTyped(m.key.Kind, fields)
	if err != nil {
		r.report.refuse(m.Errorf("", "%v", err))
		return
	}
	m.stored = r.server.Store(m.live, obj)
}

// toTyped returns an object as the controller would hold it.
func toTyped(kind model.Kind, fields map[string]any) (model.Object, error) {
	obj, err := decodeAs(kind, fields)
	if err != nil {
		return nil, err
	}
	return kube.Shrink(obj), nil
}

// decodeAs returns an object as the controller would read it.
func decodeAs(kind model.Kind, fields map[string]any) (model.Object, error) {
	obj := builtin.Kinds().Info(kind).New()
	raw := change.Encode(fields)
	err := quantity.Check(raw, reflect.TypeOf(obj))
	if err == nil {
		err = json.Unmarshal(raw, obj)
	}
	if err != nil {
		return nil, fmt.Errorf("the controller could not read it: %w", err)
	}
	return obj, nil
}
