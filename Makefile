# Needs only Go and make. Tools are pinned, and are cached outside the checkout.

export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE   ?= stackset-controller
MODULES := . e2e .tools

# The seed comes from the commit, so each commit tries another sample of the faults, and always the same one.
SEED       ?= $(shell printf %d 0x$$(git rev-parse HEAD 2>/dev/null | cut -c 1-7 | grep . || echo 1))
SIMULATION := /controller/testing/simulation

DIST      ?= .build/dist
ARCHIVE   ?= .build/image.tar
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

CACHE        := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stackshift
LINT_VERSION := 2.12.2
LINT_HOME    := $(CACHE)/golangci-lint-$(LINT_VERSION)
LINT         := $(LINT_HOME)/bin/golangci-lint

# The linter caches findings by content but with absolute paths, so two checkouts must not share a cache.
export GOLANGCI_LINT_CACHE := $(CACHE)/lint-$(firstword $(shell echo '$(CURDIR)' | cksum))

# Runs a command in every module, and fails at the end if it failed in any.
in_each_module = @failed=; for module in $(MODULES); do \
		echo "$(notdir $(1)) in $$module"; (cd $$module && $(1) $(2)) || failed=1; \
	done; test -z "$$failed"

.PHONY: help build dist generate check check-generated vet lint unit race test record-release simulate gangs bench outage churn demo sandbox image

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the commands into .build/
	go build -ldflags "-X main.version=$(VERSION)" -o .build/ ./cmd/...

dist: ## Pack the commands and the manifests into DIST, one archive for each of PLATFORMS
	.tools/dist "$(DIST)" "$(VERSION)" $(PLATFORMS)

generate: ## Generate the roles, the deep copies, the client, the CRDs, the chart's copies, and parts of the manual
	go test ./docs -count=1 -run '^TestGeneratedRoles' -update
	.tools/generate
	go test ./cmd/stackset-controller ./docs -count=1 -run '^TestGenerated' -update

check: check-generated vet lint ## Run all static checks

check-generated: ## Fail if a generated file is out of date
	.tools/generate --check
	go test ./cmd/stackset-controller ./docs -run '^TestGenerated'

vet: ## Run go vet on every module
	$(call in_each_module,go vet,./...)

lint: $(LINT) ## Run golangci-lint on every module, tests included
	$(call in_each_module,$(LINT) run,./...)

unit: ## Run the unit and property tests, with the sample of faults that SEED chooses
	go test $$(go list ./... | grep -v $(SIMULATION))
	@echo "The fault simulation has the seed $(SEED). To repeat it: make unit SEED=$(SEED)"
	go test .$(SIMULATION) -seed $(SEED)

# The race detector needs cgo, and so a C compiler. The simulation is left out, as it runs on one goroutine.
race: ## Run the tests of the concurrent packages under the race detector
	@if command -v "$$(go env CC)" >/dev/null; then \
		CGO_ENABLED=1 go test -race $$(go list ./controller/... ./cmd/stackset-controller | grep -v /controller/testing); \
	else \
		echo "The race tests were not run, as they need a C compiler: install gcc."; \
		test -z "$$STACKSHIFT_SKIP_NOTHING"; \
	fi

# Each package starts a cluster, so they run one at a time.
# The test cache cannot see the daemon that the scenarios build. The timeout allows for a first run that has to build Kubernetes from source.
test: unit race ## Run all tests, with the scenarios on a real control plane
	cd .tools && go test ./...
	cd e2e && go test -p 1 -count=1 -timeout 45m ./...
	@cd e2e && go run ./cmd/binaries -skipped

record-release: ## Store the surface and a cluster of release NAME, whose source is in the folder FROM
	@test -n "$(NAME)" && test -d "$(FROM)" || { echo "Usage: make $@ NAME=v1.2.3 FROM=../checkout" >&2; exit 2; }
	go build -C "$(FROM)" -o "$(CURDIR)/.build/$(NAME)/" ./cmd/...
	cd e2e && go test -p 1 -count=1 -timeout 45m ./compat ./scenarios -run '^Test(Running)?Surface$$' \
		-record "$(NAME)" -record-checkout "$(abspath $(FROM))" -record-binaries "$(CURDIR)/.build/$(NAME)"

simulate: ## Run the fault simulation for long: RUNS random runs of each story, from SEED
	go test -count=1 -timeout 0 .$(SIMULATION) -runs $(or $(RUNS),2000) -seed $(SEED)

gangs: ## Run the scenarios with Kubernetes' own gang scheduler, which is first built from source
	cd e2e && go test -count=1 -timeout 45m ./scenarios -run '^TestGangsWithTheRealScheduler$$' -gangs

bench: ## Measure a controller on a real API server, with flags in ARGS (Linux)
	cd e2e && go run ./cmd/bench $(ARGS)

outage: ## Break candidates on the real node under load, and fail if a route is written late (Linux, root)
	cd e2e && go run ./cmd/outage $(ARGS)

churn: ## Create, switch and delete for 10 minutes, and fail if the controller grows
	cd e2e && go run ./cmd/churn $(ARGS)

demo: ## Promote a good version and roll back a bad one, by analysis of live traffic
	cd e2e && go run ./cmd/demo

sandbox: ## Start a local cluster with the controller, and leave it up. ARGS: --gateway, --prometheus, --real-node, the controller's flags
	cd e2e && go run ./cmd/sandbox $(ARGS)

image: ## Build the image IMAGE:VERSION for the Linux PLATFORMS into ARCHIVE, or with PUSH=true push it
	cd e2e && go run ./cmd/image -image "$(IMAGE)" -version "$(VERSION)" -archive "$(abspath $(ARCHIVE))" \
		-push=$(or $(PUSH),false) $(filter-out darwin/%,$(PLATFORMS))

# conda-forge's build installs in seconds; compiling the same version takes minutes.
$(LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(LINT_HOME) \
			--override-channels --channel conda-forge golangci-lint=$(LINT_VERSION); \
	else \
		GOBIN=$(LINT_HOME)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION); \
	fi
