package scenarios

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// playedGateway is a fake of every Gateway of a namespace. It accepts each HTTPRoute, and routes nothing.
type playedGateway struct {
	s *scenario

	mu     sync.Mutex
	silent []gwv1.ObjectName
}

func (s *scenario) playGateway() *playedGateway {
	g := &playedGateway{s: s}
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(s.t.Context(), g.answerAll, 100*time.Millisecond) })
	s.t.Cleanup(running.Wait)
	return g
}

// silence has just these Gateways leave their last answers as they are.
func (g *playedGateway) silence(names ...gwv1.ObjectName) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.silent = names
}

// answerAll leaves what fails to its next turn.
func (g *playedGateway) answerAll(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	client := g.s.cluster.Dynamic.Resource(httpRoutes).Namespace(g.s.namespace)
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, item := range list.Items {
		route := new(gwv1.HTTPRoute)
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, route)
		if !assert.NoError(g.s.t, err) || !g.answer(route) {
			continue
		}
		if patch, err := json.Marshal(map[string]gwv1.HTTPRouteStatus{"status": route.Status}); assert.NoError(g.s.t, err) {
			_, _ = client.Patch(ctx, route.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		}
	}
}

func (g *playedGateway) answer(route *gwv1.HTTPRoute) (changed bool) {
	for _, parent := range route.Spec.ParentRefs {
		if slices.Contains(g.silent, parent.Name) {
			continue
		}
		i := slices.IndexFunc(route.Status.Parents, func(status gwv1.RouteParentStatus) bool {
			return status.ParentRef.Name == parent.Name
		})
		if i < 0 {
			i = len(route.Status.Parents)
			route.Status.Parents = append(route.Status.Parents, gwv1.RouteParentStatus{
				ParentRef:      parent,
				ControllerName: "example.org/played",
			})
		}
		for _, kind := range []gwv1.RouteConditionType{gwv1.RouteConditionAccepted, gwv1.RouteConditionResolvedRefs} {
			condition := metav1.Condition{
				Type:               string(kind),
				Reason:             string(kind),
				Status:             metav1.ConditionTrue,
				ObservedGeneration: route.Generation,
			}
			changed = meta.SetStatusCondition(&route.Status.Parents[i].Conditions, condition) || changed
		}
	}
	return changed
}
