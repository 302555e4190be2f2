package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// componentFlag finds the argument that a component's patch adds to the Deployment.
var componentFlag = regexp.MustCompile(`(?m)^ +value: (--[a-z-]+)$`)

// rulesFor returns the rights that an installation has for these flags: those of the base in the directory install,
// and those of each component whose flag is among them, or that needs none.
func rulesFor(install string, args []string) ([]rbacv1.PolicyRule, error) {
	components, err := os.ReadDir(filepath.Join(install, "components"))
	if err != nil {
		return nil, err
	}
	files := []string{filepath.Join(install, "rbac.yaml")}
	for _, component := range components {
		dir := filepath.Join(install, "components", component.Name())
		kustomization, err := os.ReadFile(filepath.Join(dir, "kustomization.yaml"))
		if err != nil {
			return nil, err
		}
		if flag := componentFlag.FindSubmatch(kustomization); flag == nil {
			files = slices.Insert(files, 1, filepath.Join(dir, "rbac.yaml"))
		} else if hasFlag(args, string(flag[1])) {
			files = append(files, filepath.Join(dir, "rbac.yaml"))
		}
	}
	return rulesIn(files)
}

func rulesIn(files []string) ([]rbacv1.PolicyRule, error) {
	objects, err := manifest.Read(files...)
	if err != nil {
		return nil, err
	}
	var rules []rbacv1.PolicyRule
	for _, kind := range []string{"ClusterRole", "Role"} {
		roles, err := manifest.OfKind[rbacv1.Role](objects, kind)
		if err != nil {
			return nil, err
		}
		for _, role := range roles {
			rules = append(rules, role.Rules...)
		}
	}
	return rules, nil
}
