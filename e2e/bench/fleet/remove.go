package fleet

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Clear deletes every StackSet and analysis template in the namespace, and everything of the kinds that StackSets own.
func (f Fleet) Clear(ctx context.Context) error { return f.remove(ctx, "") }

// RemoveVersion deletes one Stack of every StackSet in the namespace, with what it owns.
func (f Fleet) RemoveVersion(ctx context.Context, version int) error {
	return f.remove(ctx, zv1.LabelStackVersion+"="+versionName(version))
}

// remove does the garbage collector's work too, as none runs.
// Owners go first, or a controller would replace what they own.
func (f Fleet) remove(ctx context.Context, selector string) error {
	deleteAll := func(client rest.Interface, resource string) error {
		request := client.Delete().Namespace(f.Namespace).Resource(resource).
			Param("labelSelector", selector).Param("limit", "200")
		// A page at a time, as the API server gives a request only a minute.
		for {
			var left metav1.PartialObjectMetadataList
			err := request.Do(ctx).Error()
			if err == nil {
				err = firstOf(ctx, client.Get().Namespace(f.Namespace).Resource(resource).Param("labelSelector", selector), &left)
			}
			if err != nil {
				return fmt.Errorf("delete the %s in %s: %w", resource, f.Namespace, err)
			}
			if len(left.Items) == 0 {
				return nil
			}
		}
	}
	for _, resource := range []string{"stacksets", "stackexperiments", "stacks", "stackanalysistemplates"} {
		if err := deleteAll(f.Zalando.ZalandoV1().RESTClient(), resource); err != nil {
			return err
		}
	}
	var group errgroup.Group
	for resource, client := range map[string]rest.Interface{
		"deployments":              f.Kube.AppsV1().RESTClient(),
		"controllerrevisions":      f.Kube.AppsV1().RESTClient(),
		"pods":                     f.Kube.CoreV1().RESTClient(),
		"services":                 f.Kube.CoreV1().RESTClient(),
		"horizontalpodautoscalers": f.Kube.AutoscalingV2().RESTClient(),
		"ingresses":                f.Kube.NetworkingV1().RESTClient(),
	} {
		group.Go(func() error { return deleteAll(client, resource) })
	}
	return group.Wait()
}

func firstOf(ctx context.Context, list *rest.Request, into *metav1.PartialObjectMetadataList) error {
	raw, err := list.Param("limit", "1").SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}
