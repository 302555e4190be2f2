package sandbox

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// ComponentRules returns the rights that a component in docs/install/components adds to ShippedRules.
func (c *Cluster) ComponentRules(component string) (rules []rbacv1.PolicyRule, err error) {
	objects, err := manifest.Read(c.Path("docs/install/components/" + component + "/rbac.yaml"))
	if err != nil {
		return nil, err
	}
	roles, err := manifest.OfKind[rbacv1.ClusterRole](objects, "ClusterRole")
	for i := range roles {
		rules = append(rules, roles[i].Rules...)
	}
	return rules, err
}
