version: "2"

run:
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/stackshift-io/stackshift]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoglobals
    - gochecknoinits
    - gocritic
    - gocyclo
    - godox
    - intrange
    - lll
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 15
    lll:
      line-length: 120
    modernize:
      # On API types this would change what goes over the wire.
      disable: [omitzero]
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point one way: cmd > controller > core > pkg/apis.
    depguard:
      rules:
        product:
          files: ["!${config-path}/e2e/**"]
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: the controller has one loop of its own}
        controller:
          files: ["${config-path}/controller/**"]
          deny:
            - {pkg: github.com/stackshift-io/stackshift/cmd, desc: imports point from cmd to controller}
        oracle:
          files: ["${config-path}/controller/testing/invariants/**"]
          deny:
            - {pkg: github.com/stackshift-io/stackshift/core, desc: the checker shares no code with what it judges}
        core:
          files: ["${config-path}/core/**"]
          deny:
            - {pkg: github.com/stackshift-io/stackshift/cmd, desc: imports point from cmd to core}
        pkg:
          files: ["${config-path}/pkg/**"]
          deny:
            - {pkg: github.com/stackshift-io/stackshift/cmd, desc: pkg stands alone}
            - {pkg: github.com/stackshift-io/stackshift/controller, desc: pkg stands alone}
            - {pkg: github.com/stackshift-io/stackshift/core, desc: pkg stands alone}
        apis:
          files: ["${config-path}/pkg/apis/**"]
          deny:
            - {pkg: github.com/stackshift-io/stackshift/pkg/client, desc: imports point from the client to the types}
            - {pkg: k8s.io/client-go, desc: the types must be usable without a client}
        # Tests may name an implementation, and so may import, which reads other projects' manifests.
        seams:
          files:
            - "${config-path}/cmd/**"
            - "${config-path}/controller/**"
            - "${config-path}/core/**"
            - "!${config-path}/core/builtin/**"
            - "!${config-path}/controller/testing/**"
            - "!${config-path}/cmd/internal/importer/**"
            - "!$test"
          deny:
            - {pkg: github.com/stackshift-io/stackshift/core/router/, desc: only core/builtin imports a router}
            - {pkg: github.com/stackshift-io/stackshift/core/workload/, desc: only core/builtin imports a workload}
            - {pkg: github.com/stackshift-io/stackshift/core/analysis/compare, desc: only core/builtin imports a provider}
            - {pkg: github.com/stackshift-io/stackshift/core/analysis/datadog, desc: only core/builtin imports a provider}
            - {pkg: github.com/stackshift-io/stackshift/core/analysis/job, desc: only core/builtin imports a provider}
            - {pkg: github.com/stackshift-io/stackshift/core/analysis/prometheus, desc: only core/builtin imports a provider}
            - {pkg: github.com/stackshift-io/stackshift/core/analysis/web, desc: only core/builtin imports a provider}
            - {pkg: github.com/stackshift-io/stackshift/controller/testing, desc: it is for tests only}
        # Tests of core are free of this rule, so that they can use the invariant checker.
        pure-core:
          files: ["${config-path}/core/**", "!$test"]
          list-mode: lax
          allow: [k8s.io/client-go/util/jsonpath]
          deny:
            - {pkg: github.com/stackshift-io/stackshift/controller, desc: imports point from controller to core}
            - {pkg: github.com/stackshift-io/stackshift/pkg/client, desc: core has no client}
            - {pkg: github.com/szuecs/routegroup-client/client, desc: core has no client}
            - {pkg: k8s.io/client-go, desc: core has no client}
            - {pkg: net/http, desc: core does no I/O}
            - {pkg: os, desc: core does no I/O}
            - {pkg: context, desc: core never waits}
            - {pkg: sync, desc: core shares no state}
            - {pkg: golang.org/x/sync, desc: core starts no goroutine}
            - {pkg: log, desc: core reports through its results}
            - {pkg: github.com/sirupsen/logrus, desc: core reports through its results}
            - {pkg: github.com/go-logr, desc: core reports through its results}
            - {pkg: k8s.io/klog, desc: core reports through its results}
            - {pkg: github.com/prometheus/client_golang, desc: core reports through its results}
            - {pkg: k8s.io/utils/clock, desc: core is given the time}
            - {pkg: math/rand, desc: core is deterministic}
            - {pkg: crypto/rand, desc: core is deterministic}
            - {pkg: k8s.io/apimachinery/pkg/util/rand, desc: core is deterministic}
            - {pkg: k8s.io/apimachinery/pkg/util/uuid, desc: core is deterministic}

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: core is given the time
        - pattern: \.Now(Micro)?$
          pkg: ^k8s\.io/apimachinery/pkg/apis/meta/v1$
          msg: core is given the time
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: core reports through its results

  exclusions:
    presets: [std-error-handling]
    rules:
      # These three keep core pure, and apply nowhere else.
      - linters: [forbidigo, gochecknoglobals, gochecknoinits]
        path-except: ^core/
      - linters: [forbidigo, gochecknoglobals, gochecknoinits]
        path: _test\.go$
      # The lists of routers, workloads and providers are made once, and never change.
      - linters: [gochecknoglobals]
        path: ^core/builtin/
      # A marker for the CRD generator cannot be wrapped.
      - linters: [lll]
        source: '^\s*// \+kubebuilder'

