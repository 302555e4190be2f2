package compat

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"
)

// crd is what users depend on in a CustomResourceDefinition.
type crd struct {
	Metadata struct{ Name string }
	Spec     struct {
		Scope string
		Names struct {
			Kind, Singular         string
			ShortNames, Categories []string
		}
		Versions []crdVersion
	}
}

type crdVersion struct {
	Name                     string
	Served                   bool
	Subresources             map[string]object
	AdditionalPrinterColumns []struct{ Name, JSONPath string }
	Schema                   struct{ OpenAPIV3Schema object }
}

// readCRDs returns those of docs/install, with the versions that they serve.
func readCRDs(checkout string) ([]crd, error) {
	paths, err := filepath.Glob(filepath.Join(checkout, "docs/install/crds/*.yaml"))
	if err != nil {
		return nil, err
	}
	crds := make([]crd, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(data, &crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		crds[i].Spec.Versions = slices.DeleteFunc(crds[i].Spec.Versions, func(v crdVersion) bool { return !v.Served })
	}
	return crds, nil
}

// crdFields lists every field of every kind.
func crdFields(build Build) ([]string, error) {
	crds, err := readCRDs(build.Checkout)
	if err != nil {
		return nil, err
	}
	lister := fieldLister{firstPath: map[string]string{}}
	for _, definition := range crds {
		for _, version := range definition.Spec.Versions {
			lister.add(definition.Spec.Names.Kind+"/"+version.Name, version.Schema.OpenAPIV3Schema)
		}
	}
	return lister.lines, nil
}

// crdNames lists how each kind is addressed, and what kubectl get shows of it.
func crdNames(build Build) ([]string, error) {
	crds, err := readCRDs(build.Checkout)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, definition := range crds {
		add := func(format string, args ...any) {
			lines = append(lines, definition.Metadata.Name+" "+fmt.Sprintf(format, args...))
		}
		names := definition.Spec.Names
		add("kind %s", names.Kind)
		add("scope %s", definition.Spec.Scope)
		for _, name := range slices.Concat([]string{names.Singular}, names.ShortNames, names.Categories) {
			add("answers to %s", name)
		}
		for _, version := range definition.Spec.Versions {
			for _, name := range slices.Sorted(maps.Keys(version.Subresources)) {
				add("%s subresource %s %s", version.Name, name, encode(version.Subresources[name]))
			}
			for _, column := range version.AdditionalPrinterColumns {
				add("%s column %s %s", version.Name, column.Name, column.JSONPath)
			}
		}
	}
	return lines, nil
}
