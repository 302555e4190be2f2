package scenarios

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// fullRole is the role in docs/install, with the components for configuration.
func fullRole(t *testing.T) []rbacv1.PolicyRule {
	t.Helper()
	objects, err := manifest.Read(
		shared.Path("docs/install/rbac.yaml"),
		shared.Path("docs/install/components/configmaps/rbac.yaml"),
		shared.Path("docs/install/components/secrets/rbac.yaml"),
		shared.Path("docs/install/components/credentials/rbac.yaml"))
	require.NoError(t, err)
	roles, err := manifest.OfKind[rbacv1.ClusterRole](objects, "ClusterRole")
	require.NoError(t, err)
	var rules []rbacv1.PolicyRule
	for _, role := range roles {
		rules = append(rules, role.Rules...)
	}
	return rules
}

// referenceRole is the role that the reference controller ships, and the least
// that it needs besides for ConfigMaps, Secrets and PlatformCredentialsSets.
func referenceRole() []rbacv1.PolicyRule {
	allow := func(group string, verbs []string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs}
	}
	allButWatch := []string{"get", "list", "create", "update", "patch", "delete"}
	return []rbacv1.PolicyRule{
		allow("zalando.org", append([]string{"watch"}, allButWatch...), "stacksets", "stacksets/status", "stacks",
			"stacks/status"),
		allow("zalando.org", allButWatch, "routegroups"),
		allow("apps", allButWatch, "deployments"),
		allow("autoscaling", allButWatch, "horizontalpodautoscalers"),
		allow("networking.k8s.io", allButWatch, "ingresses"),
		allow("", allButWatch, "services"),
		allow("", []string{"get", "list", "watch", "create", "update", "patch"}, "events"),
		allow("", []string{"get", "list", "update"}, "configmaps", "secrets"),
		allow("zalando.org", []string{"list", "create", "update"}, "platformcredentialssets"),
	}
}

// newScenarioWithRole is newScenario for a daemon with another role.
func newScenarioWithRole(t *testing.T, role []rbacv1.PolicyRule, flags ...string) *scenario {
	t.Helper()
	t.Parallel()
	s := newNamespace(t, shared)
	s.startWithRole(role, flags...)
	return s
}

func (s *scenario) startWithRole(role []rbacv1.PolicyRule, flags ...string) {
	s.t.Helper()
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Rules: role, Args: flags}))
}

// right is one verb on one resource. Its namespace is empty if it holds in all.
type right struct{ namespace, group, resource, verb string }

// rights returns what the Roles and ClusterRoles among objects allow.
func rights(t *testing.T, objects []*unstructured.Unstructured) (all []right) {
	t.Helper()
	for _, kind := range []string{"ClusterRole", "Role"} {
		roles, err := manifest.OfKind[rbacv1.Role](objects, kind)
		require.NoError(t, err)
		for _, role := range slices.DeleteFunc(roles, isForUsers) {
			for _, rule := range role.Rules {
				require.Len(t, rule.APIGroups, 1)
				for _, resource := range rule.Resources {
					for _, verb := range rule.Verbs {
						all = append(all, right{role.Namespace, rule.APIGroups[0], resource, verb})
					}
				}
			}
		}
	}
	return all
}

// isForUsers tells the roles that extend Kubernetes' own from those of the controller.
func isForUsers(role *rbacv1.Role) bool {
	return role.Labels["rbac.authorization.k8s.io/aggregate-to-admin"] == "true"
}

func resourcesIn(all []right) (resources []string) {
	for _, r := range all {
		resources = append(resources, r.resource)
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}
