package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

const (
	routeGroupModule = "github.com/szuecs/routegroup-client"
	routeGroupCRD    = "zalando.org_routegroups.yaml"
)

//go:embed platformcredentialssets.yaml
var platformCredentialsSetCRD []byte

// CRDs is a list of CustomResourceDefinitions.
type CRDs = []*unstructured.Unstructured

// defaultCRDs returns those of docs/install, RouteGroup, PlatformCredentialsSet and CloneSet.
func (c *Cluster) defaultCRDs(ctx context.Context) (CRDs, error) {
	paths, err := filepath.Glob(c.Path("docs/install/crds/*.yaml"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no CRDs in %s", c.Path("docs/install/crds"))
	}
	routeGroups, err := moduleDir(ctx, routeGroupModule)
	if err != nil {
		return nil, err
	}
	crds, err := manifest.Read(append(paths, filepath.Join(routeGroups, routeGroupCRD))...)
	if err != nil {
		return nil, err
	}
	standIns, err := manifest.Parse(slices.Concat(platformCredentialsSetCRD, []byte("---\n"), kruise.CRD))
	return append(crds, standIns...), err
}

// RemoveField takes a field out of the schema of the CRD for a kind, so that
// the API server prunes it as a CRD older than the binary would. The path
// names nested properties, for example "status", "conditions".
func RemoveField(crds CRDs, kind string, path ...string) error {
	schemaPath := []string{"schema", "openAPIV3Schema"}
	for _, name := range path {
		schemaPath = append(schemaPath, "properties", name)
	}
	for _, crd := range crds {
		if defines, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind"); defines != kind {
			continue
		}
		field, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		versions, _ := field.([]any)
		for _, item := range versions {
			version, _ := item.(map[string]any)
			if _, found, _ := unstructured.NestedFieldNoCopy(version, schemaPath...); found {
				unstructured.RemoveNestedField(version, schemaPath...)
				removeDefaultWith(version, schemaPath[:len(schemaPath)-2], path[len(path)-1])
				return nil
			}
		}
	}
	return fmt.Errorf("no CRD for %s has the field %v", kind, path)
}

// removeDefaultWith drops an object's default if it sets a field. The API server refuses a default with an unknown one.
func removeDefaultWith(version map[string]any, objectPath []string, field string) {
	defaultPath := slices.Concat(objectPath, []string{"default"})
	if _, found, _ := unstructured.NestedFieldNoCopy(version, append(defaultPath, field)...); found {
		unstructured.RemoveNestedField(version, defaultPath...)
	}
}
