package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

const tokenLifetime = 365 * 24 * time.Hour

// ShippedRules returns the rules of the ClusterRole in docs/install/rbac.yaml.
func (c *Cluster) ShippedRules() ([]rbacv1.PolicyRule, error) {
	objects, err := manifest.Read(c.Path("docs/install/rbac.yaml"))
	if err != nil {
		return nil, err
	}
	roles, err := manifest.OfKind[rbacv1.ClusterRole](objects, "ClusterRole")
	if err != nil {
		return nil, err
	}
	if len(roles) != 1 {
		return nil, fmt.Errorf("docs/install/rbac.yaml has %d ClusterRoles, want one", len(roles))
	}
	return roles[0].Rules, nil
}

// NewIdentity returns the connection of a new ServiceAccount that has exactly
// the given rules, in one namespace or, if that is empty, in all.
func (c *Cluster) NewIdentity(ctx context.Context, namespace string, rules []rbacv1.PolicyRule) (*rest.Config, error) {
	if len(rules) == 0 || len(rules[0].Resources) == 0 {
		return nil, errors.New("a role must begin with a rule about resources")
	}
	accounts := c.Kube.CoreV1().ServiceAccounts(cmp.Or(namespace, metav1.NamespaceSystem))
	account, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{GenerateName: "daemon-"}},
		metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	if err := c.grant(ctx, account, namespace, rules); err != nil {
		return nil, err
	}
	config, err := c.ConfigFor(ctx, account.Namespace, account.Name)
	if err != nil {
		return nil, err
	}
	return config, awaitGrant(ctx, config, namespace, rules[0])
}

// ConfigFor returns the connection of an existing ServiceAccount.
func (c *Cluster) ConfigFor(ctx context.Context, namespace, account string) (*rest.Config, error) {
	token, err := c.Kube.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	config := c.Config()
	config.BearerToken = token.Status.Token
	return config, nil
}

func (c *Cluster) grant(
	ctx context.Context, account *corev1.ServiceAccount, namespace string, rules []rbacv1.PolicyRule,
) error {
	rbac := c.Kube.RbacV1()
	role, err := rbac.ClusterRoles().Create(ctx,
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: account.Name + "-"}, Rules: rules},
		metav1.CreateOptions{})
	if err != nil {
		return err
	}
	name := metav1.ObjectMeta{Name: role.Name}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}}
	if namespace == "" {
		_, err = rbac.ClusterRoleBindings().Create(ctx,
			&rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: ref, Subjects: subjects}, metav1.CreateOptions{})
	} else {
		_, err = rbac.RoleBindings(namespace).Create(ctx,
			&rbacv1.RoleBinding{ObjectMeta: name, RoleRef: ref, Subjects: subjects}, metav1.CreateOptions{})
	}
	return err
}

// awaitGrant waits for the API server's caches to hold the account and its role.
func awaitGrant(ctx context.Context, config *rest.Config, namespace string, rule rbacv1.PolicyRule) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0],
		},
	}}
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		answer, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if apierrors.IsUnauthorized(err) {
			return false, nil
		}
		return err == nil && answer.Status.Allowed, err
	})
}
