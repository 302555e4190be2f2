package forecast

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/core/model"
)

// Cluster is an API server, which is read and asked for dry runs.
type Cluster struct {
	// FieldManager is the name under which manifests are applied server-side. If it is empty, they are applied client-side.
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
			if listed[scope] || m.isTemplate() && kind != m.key.Kind {
				continue
			}
			listed[scope] = true
			_, err := r.Cluster.reader.List(ctx, kind, scope.Namespace, r.index.Put)
			switch flag := r.Options.Kinds.Info(kind).Flag; {
			case flag != "" && apierrors.IsNotFound(err):
				r.outages[kind] = model.NotInstalled
			case flag != "" && apierrors.IsForbidden(err):
				r.unseen[scope] = true
			case err != nil:
				return fmt.Errorf("cannot read the cluster, which --offline does without: %w", err)
			}
		}
	}
	return nil
}
