apiVersion: v2
name: stackshift
description: Runs each version of an application side by side, and moves traffic between them
type: application
# The CRDs' validation rules are enforced from 1.25. The suffix admits vendors' versions, such as 1.30.2-gke.1.
kubeVersion: ">=1.25.0-0"
# make dist sets both versions.
version: 0.0.0
appVersion: dev
dependencies:
  - name: crds
    version: 0.0.0
    condition: crds.install
