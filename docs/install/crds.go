// Package install gives programs the manifests of this folder. It is not part of the stable API.
package install

import "embed"

// CRDs holds crds/PLURAL.yaml for each kind that users write.
//
//go:embed crds/stacksets.yaml crds/stackexperiments.yaml
//go:embed crds/stackanalysistemplates.yaml crds/clusterstackanalysistemplates.yaml
var CRDs embed.FS
