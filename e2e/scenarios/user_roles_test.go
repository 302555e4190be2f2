package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func userRoles(t *testing.T, objects []*unstructured.Unstructured) []*rbacv1.Role {
	t.Helper()
	roles, err := manifest.OfKind[rbacv1.Role](objects, "ClusterRole")
	require.NoError(t, err)
	roles = slices.DeleteFunc(roles, func(role *rbacv1.Role) bool { return !isForUsers(role) })
	slices.SortFunc(roles, func(a, b *rbacv1.Role) int { return strings.Compare(a.Name, b.Name) })
	return roles
}

func TestHelmAndKustomizeGiveUsersTheSameRights(t *testing.T) {
	t.Parallel()
	chart := userRoles(t, newHelm(t, shared, "ops").render())
	base := userRoles(t, kustomize(t, "resources: [../stackshift/docs/install]"))
	require.Len(t, base, 2)
	require.Len(t, chart, 2)
	for i := range base {
		assert.Equal(t, base[i].Rules, chart[i].Rules)
		assert.Subset(t, chart[i].Labels, base[i].Labels)
	}
}

func TestKubernetesRolesCoverOurKinds(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	roles, err := manifest.Read(shared.Path("docs/install/user-roles.yaml"))
	require.NoError(t, err)
	require.NoError(t, shared.Apply(t.Context(), "", roles...))
	const writable = "stacksets stacksets/scale stacks stacks/scale stackexperiments stackanalysistemplates"
	const readable = writable + " stacksets/status stacks/status stackexperiments/status clusterstackanalysistemplates"

	for role, want := range map[string]map[string]string{
		"view":  {"get": readable, "patch": "", "update": ""},
		"edit":  {"get": readable, "patch": writable, "update": writable},
		"admin": {"get": readable, "patch": writable, "update": writable},
	} {
		_, err := shared.Kube.RbacV1().RoleBindings(s.namespace).Create(t.Context(), &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: role},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		s.eventually(func(t *assert.CollectT) {
			assert.True(t, s.userMay(t, role, "list", "stacksets"))
			for verb, resources := range want {
				allowed := slices.DeleteFunc(strings.Fields(readable), func(resource string) bool {
					return !s.userMay(t, role, verb, resource)
				})
				assert.Equal(t, resources, strings.Join(allowed, " "), "%s may %s", role, verb)
			}
		})
	}
}

func (s *scenario) userMay(t require.TestingT, user, verb, path string) bool {
	resource, subresource, _ := strings.Cut(path, "/")
	question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: s.namespace, Verb: verb, Group: zv1.GroupName, Resource: resource, Subresource: subresource,
		},
	}}
	answer, err := s.cluster.Kube.AuthorizationV1().SubjectAccessReviews().Create(s.t.Context(), question,
		metav1.CreateOptions{})
	require.NoError(t, err)
	return answer.Status.Allowed
}
