apiVersion: v2
name: stackshift
description: Runs each version of an application side by side, and moves traffic between them
type: application
# make dist sets both versions.
version: 0.0.0
appVersion: dev
dependencies:
  - name: crds
    version: 0.0.0
    condition: crds.install
