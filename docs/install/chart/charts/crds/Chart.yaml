# Helm stores a release in one Secret of at most 1 MiB, with the chart's files but without a
# subchart's. So here the CRDs are stored once, not twice.
apiVersion: v2
name: crds
description: The CRDs of Stackshift
type: application
version: 0.0.0
