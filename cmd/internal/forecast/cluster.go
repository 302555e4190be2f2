package forecast

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Cluster is an API server, which is read and asked for dry runs.
type Cluster struct {
	// FieldManager is the name under which manifests are applied server-side.
	// If it is empty, they are applied client-side.
	FieldManager string

	reader *kube.Client
	api    dynamic.Interface
}

// Connect returns a cluster without asking it anything.
func Connect(config *rest.Config) (*Cluster, error) {
	reader, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	api, err := dynamic.NewForConfig(config)
	return &Cluster{reader: reader, api: api}, err
}

func (c *Cluster) resourceOf(key model.Key) dynamic.ResourceInterface {
	info := builtin.Kinds().Info(key.Kind)
	return c.api.Resource(info.Version.WithResource(info.Plural)).Namespace(key.Namespace)
}

// dryRun returns what applying a manifest would store. It makes the only request that is not a read.
func (c *Cluster) dryRun(
	ctx context.Context, m *manifest, exists bool, patch []byte,
) (*unstructured.Unstructured, error) {
	resource := c.resourceOf(m.key)
	options := metav1.PatchOptions{
		DryRun:          []string{metav1.DryRunAll},
		FieldValidation: metav1.FieldValidationStrict,
		FieldManager:    c.FieldManager,
	}
	switch {
	case c.FieldManager != "":
		options.Force = new(true)
		return resource.Patch(ctx, m.key.Name, types.ApplyPatchType, change.Encode(m.written.Object), options)
	case exists:
		return resource.Patch(ctx, m.key.Name, types.MergePatchType, patch, options)
	}
	createOptions := metav1.CreateOptions{DryRun: options.DryRun, FieldValidation: options.FieldValidation}
	return resource.Create(ctx, &m.written, createOptions)
}

// load reads the namespaces of the manifests as the controller would. A kind that the user
// may not list is no outage, since the controller has rights of its own.
func (r *run) load(ctx context.Context, manifests []*manifest) error {
	if r.Cluster == nil {
		return nil
	}
	listed := map[model.Key]bool{}
	for _, m := range manifests {
		for _, kind := range r.Options.EnabledKinds() {
			scope := keyOf(kind, m.key.Namespace, "")
			needed := !m.isTemplate() || kind == m.key.Kind
			if listed[scope] || !needed {
				continue
			}
			listed[scope] = true
			_, err := r.Cluster.reader.List(ctx, kind, scope.Namespace, r.index.Put)
			optional := r.Options.Kinds.Info(kind).Flag != ""
			switch {
			case optional && apierrors.IsNotFound(err):
				r.outages[kind] = model.NotInstalled
			case optional && apierrors.IsForbidden(err):
				r.unseen[scope] = true
			case err != nil:
				return fmt.Errorf("cannot read the cluster, which --offline does without: %w", err)
			}
		}
	}
	return nil
}
