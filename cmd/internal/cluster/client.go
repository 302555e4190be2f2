// Package cluster reads, edits and follows applications through the API server.
package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/pager"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Client reads and edits the applications of one namespace. It uses the dynamic client and decodes objects one by
// one, because the typed client would fail a whole list if one object had a value that its Go type cannot hold.
type Client struct {
	api       dynamic.Interface
	namespace string
	warn      Warn

	readsExperiments, readsPods, readsReferent bool
}

// Warn shows the user a problem that does not end the command. The text may come from the cluster, so it is untrusted.
type Warn func(text string)

// HandleWarningHeader passes on a warning of the API server.
func (w Warn) HandleWarningHeader(_ int, _, text string) { w(text) }

// Connect returns a client for the namespace that a kubeconfig and its overrides name.
func Connect(kubeconfig clientcmd.ClientConfig, warn Warn) (*Client, error) {
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.WarningHandler = warn
	config.QPS = 50
	config.Burst = 100
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return nil, err
	}
	api, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{api: api, namespace: namespace, warn: warn}, nil
}

// Namespace returns the client's namespace.
func (c *Client) Namespace() string { return c.namespace }

// In returns a client for another namespace.
func (c *Client) In(namespace string) *Client {
	return &Client{api: c.api, namespace: namespace, warn: c.warn}
}

func (c *Client) stackSets(namespace string) dynamic.ResourceInterface {
	return c.api.Resource(v1.SchemeGroupVersion.WithResource("stacksets")).Namespace(namespace)
}

func (c *Client) stacks(namespace string) dynamic.ResourceInterface {
	return c.api.Resource(v1.SchemeGroupVersion.WithResource("stacks")).Namespace(namespace)
}

// Get reads one application.
func (c *Client) Get(ctx context.Context, name string) (*view.App, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, failure.Refuse("%q cannot be the name of a StackSet: use lower-case letters, digits, '-' and '.'", name)
	}
	object, err := c.stackSets(c.namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		// The API server answers 404 in plain text if it does not serve the kind, and with a Status if only the
		// object is missing. Plain text counts as an unexpected error.
		return nil, missingCRDsError(err)
	case apierrors.IsNotFound(err):
		return nil, failure.Refuse("namespace %s has no StackSet %q: check the name, or pass --namespace", c.namespace, name)
	case err != nil:
		return nil, fmt.Errorf("cannot read StackSet %s: %w", name, err)
	}
	set := c.decodeStackSet(object)
	// Stacks are found by a label that holds the StackSet's name. If the name is too long for a label, there are none.
	if len(validation.IsValidLabelValue(name)) > 0 {
		return view.New(set, nil), nil
	}
	stacks, err := c.listStacks(ctx, c.namespace, partsOf(name))
	if err != nil {
		return nil, err
	}
	referent, err := c.readReferent(ctx, set)
	if err != nil {
		return nil, err
	}
	return c.withDetails(ctx, view.Join(set, stacks[keyOf(set)], referent)), nil
}

// withDetails adds the experiments and the pods, if the client reads those.
func (c *Client) withDetails(ctx context.Context, a *view.App) *view.App {
	if c.readsExperiments && a.MayHaveRuns() {
		a.Experiments = c.listExperiments(ctx, a.Set.Name)
	}
	if c.readsPods && a.MemberLabel() != "" {
		a.Pods = c.listPods(ctx, a)
	}
	if c.readsPods {
		a.Troubles = c.examinePods(ctx, a)
	}
	return a
}

func missingCRDsError(err error) error {
	return fmt.Errorf("the cluster does not know StackSets: install the CRDs: %w", err)
}

// List reads the applications whose StackSets match a label selector, in a namespace or, if that is empty, in all.
func (c *Client) List(ctx context.Context, namespace, selector string) ([]*view.App, error) {
	var sets []*v1.StackSet
	err := forEach(ctx, c.stackSets(namespace), selector, func(object *unstructured.Unstructured) {
		sets = append(sets, c.decodeStackSet(object))
	})
	if apierrors.IsNotFound(err) {
		return nil, missingCRDsError(err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list StackSets: %w", err)
	}
	stacks, err := c.listStacks(ctx, namespace, v1.LabelStackSet)
	if err != nil {
		return nil, err
	}
	apps := make([]*view.App, len(sets))
	for i, set := range sets {
		apps[i] = view.New(set, stacks[keyOf(set)])
	}
	return apps, nil
}

// StackSetNames returns the names of the StackSets.
func (c *Client) StackSetNames(ctx context.Context) ([]string, error) {
	return names(ctx, c.stackSets(c.namespace))
}

// NamespaceNames returns the names of the cluster's namespaces.
func (c *Client) NamespaceNames(ctx context.Context) ([]string, error) {
	return names(ctx, c.api.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")))
}

func names(ctx context.Context, resource dynamic.ResourceInterface) (names []string, err error) {
	err = forEach(ctx, resource, "", func(object *unstructured.Unstructured) { names = append(names, object.GetName()) })
	return names, err
}

// listStacks groups Stacks by the StackSet that their label names.
func (c *Client) listStacks(
	ctx context.Context, namespace, selector string,
) (map[types.NamespacedName][]*v1.Stack, error) {
	stacks := map[types.NamespacedName][]*v1.Stack{}
	err := forEach(ctx, c.stacks(namespace), selector, func(object *unstructured.Unstructured) {
		stack := c.decodeStack(object)
		stacks[setOf(stack)] = append(stacks[setOf(stack)], stack)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list Stacks: %w", err)
	}
	return stacks, nil
}

// forEach visits the objects that match a label selector. It lists them in pages.
func forEach(
	ctx context.Context, resource dynamic.ResourceInterface, selector string, visit func(*unstructured.Unstructured),
) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return resource.List(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		visit(item.(*unstructured.Unstructured))
		return nil
	})
}

// partsOf returns the label selector for the Stacks or StackExperiments of a StackSet.
func partsOf(set string) string { return v1.LabelStackSet + "=" + set }

func keyOf(set *v1.StackSet) types.NamespacedName {
	return types.NamespacedName{Namespace: set.Namespace, Name: set.Name}
}

// setOf names the StackSet whose label a Stack has.
func setOf(stack *v1.Stack) types.NamespacedName {
	return types.NamespacedName{Namespace: stack.Namespace, Name: stack.Labels[v1.LabelStackSet]}
}
