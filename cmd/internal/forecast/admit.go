package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// admit works out what applying a manifest would store, or reports why it would be refused.
func (r *run) admit(ctx context.Context, m *manifest) error {
	if r.Cluster == nil {
		if _, found, _ := unstructured.NestedFieldNoCopy(m.written.Object, "spec", "httpRoute"); found {
			r.report.note("the CRD's CEL rules for spec.httpRoute are checked only by a cluster")
		}
		r.admitLocally(m, m.written.Object)
		return nil
	}
	api := r.Cluster.api.Resource(v1.SchemeGroupVersion.WithResource(plannedKinds[m.key.Kind].plural)).Namespace(m.key.Namespace)
	live, err := api.Get(ctx, m.key.Name, metav1.GetOptions{})
	switch {
	case err == nil:
		if m.live = r.index.Get(m.key); m.live == nil {
			m.live, _ = typed(m.key.Kind, live.Object)
		}
	case apierrors.IsNotFound(err):
		live = nil
	case apierrors.IsForbidden(err) && m.isTemplate():
		r.report.note("you may not read %s, so it is planned as new, and checked against the built-in schema", refOf(m.key))
		r.admitLocally(m, m.written.Object)
		return nil
	default:
		return fmt.Errorf("cannot read %s: %w", refOf(m.key), err)
	}
	patch, err := applyPatch(m, live)
	if err != nil {
		r.report.refuse(m.Errorf("", "cannot be merged with the cluster's object: %v", err))
		return nil
	}
	stored, err := r.Cluster.rehearse(ctx, api, m, live != nil, patch)
	if err == nil {
		if m.stored, err = typed(m.key.Kind, stored.Object); err != nil {
			r.report.refuse(m.Errorf("", "%v", err))
		}
		return nil
	}
	refusal, is := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !is:
	case unauthorised(refusal):
		r.report.note("you may not apply %s, so it is merged here, and checked against the built-in schema and no admission policy", refOf(m.key))
		return r.mergeLocally(m, live, patch)
	case apierrors.IsNotFound(err) && r.namespaces[m.key.Namespace]:
		r.report.note("namespace %s is yet to be made, so its objects are checked against the built-in schema and no admission policy", m.key.Namespace)
		return r.mergeLocally(m, live, patch)
	case refusal.ErrStatus.Code < http.StatusInternalServerError && !apierrors.IsTooManyRequests(err) && !apierrors.IsUnauthorized(err):
		r.report.refuse(explainRefusal(m, &refusal.ErrStatus))
		return nil
	}
	return fmt.Errorf("the dry run of %s failed: %w", refOf(m.key), err)
}

// applyPatch is that of kubectl apply: it sets what the manifest has, and removes only what the last one applied had.
func applyPatch(m *manifest, live *unstructured.Unstructured) ([]byte, error) {
	if live == nil {
		return change.Encode(m.written.Object), nil
	}
	// An annotation that stays keeps the patch from removing all annotations at once, with those of others.
	last, modified := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation], m.written.DeepCopy()
	modified.SetAnnotations(change.Overlay(modified.GetAnnotations(), map[string]string{corev1.LastAppliedConfigAnnotation: string(change.Encode(m.written.Object))}))
	return jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(last), change.Encode(modified.Object), change.Encode(live.Object))
}

// rehearse is the only request that is not a read, and is always a dry run.
func (c *Cluster) rehearse(ctx context.Context, api dynamic.ResourceInterface, m *manifest, exists bool, patch []byte) (*unstructured.Unstructured, error) {
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict, FieldManager: c.FieldManager}
	switch {
	case c.FieldManager != "":
		options.Force = new(true)
		return api.Patch(ctx, m.key.Name, types.ApplyPatchType, change.Encode(m.written.Object), options)
	case exists:
		return api.Patch(ctx, m.key.Name, types.MergePatchType, patch, options)
	}
	return api.Create(ctx, &m.written, metav1.CreateOptions{DryRun: options.DryRun, FieldValidation: options.FieldValidation})
}

// unauthorised tells a lack of rights from a policy's objection to the manifest, which has the same code.
func unauthorised(refusal *apierrors.StatusError) bool {
	message := refusal.ErrStatus.Message
	return apierrors.IsForbidden(refusal) && (strings.Contains(message, " cannot patch resource ") || strings.Contains(message, " cannot create resource "))
}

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
			if _, fields, found := strings.Cut(cause.Message, "strict decoding error: "); found {
				problems = append(problems, m.Errorf("", "%s: remove it, or update the CRDs", fields))
			}
		}
	}
	return cmp.Or(errors.Join(problems...), m.Errorf("", "the cluster refuses it: %s", status.Message))
}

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

func (r *run) admitLocally(m *manifest, fields map[string]any) {
	if err := conform(m, schemas[m.key.Kind](), fields, ""); err != nil {
		r.report.refuse(err)
	} else if obj, err := typed(m.key.Kind, fields); err != nil {
		r.report.refuse(m.Errorf("", "%v", err))
	} else {
		m.stored = r.server.Store(m.live, obj)
	}
}

// typed returns an object as the controller would hold it.
func typed(kind model.Kind, fields map[string]any) (model.Object, error) {
	obj := plannedKinds[kind].empty()
	if err := json.Unmarshal(change.Encode(fields), obj); err != nil {
		return nil, fmt.Errorf("the controller could not read it: %w", err)
	}
	return kube.Shrink(obj), nil
}
