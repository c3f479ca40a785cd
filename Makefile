SHELL := bash
.SHELLFLAGS := -euo pipefail -c

MODULES := $(sort $(patsubst %/go.mod,%,$(shell find . -name go.mod)))
# The specs whose generated code is committed beside them.
SHIPPED := $(filter-out machine/loop/% machine/toolcall/%,$(wildcard machine/*/*.yaml))
BENCHED := $(wildcard test/bench/cycle/*.yaml)
# The grid has too many configurations to check.
BENCHED_CHARTS := test/bench/grid/grid.yaml test/bench/ring/ring.yaml test/bench/player/player.yaml
# Fixtures for the runtime's tests, which have faults on purpose.
CORE_FIXTURES := machine/internal/client/client.yaml machine/internal/order/order.yaml
SYSTEM_FIXTURES := machine/internal/pool/pool.yaml
FIXTURES := $(filter-out $(CORE_FIXTURES) $(SYSTEM_FIXTURES),$(wildcard machine/internal/*/*.yaml))
DURABLE := $(filter-out %/faulty.yaml,$(wildcard test/durable/*/*.yaml examples/orders/*/*.yaml))
# The race detector needs cgo, and so a C compiler, everywhere but on macOS.
RACE := $(if $(filter 1 darwin,$(shell go env CGO_ENABLED GOOS)),-race)
BENCH ?= .
DIST ?= bin/dist
# Property tests draw the same cases at every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1
GOLANGCI_LINT ?= golangci-lint

# $(1) is the command, and $(2) any modules to leave out.
in-each-module = for module in $(filter-out $(2),$(MODULES)); do (cd $$module && $(1)); done

.PHONY: build dist test test-all generate lint tidy pin bench

build: ## Build bin/ordain.
	go build -o bin/ ./cmd/ordain

dist: ## Add the public modules to a file proxy in DIST.
	go -C tools/dist run . "$(CURDIR)" "$(if $(filter /%,$(firstword $(DIST))),,$(CURDIR)/)$(DIST)"

test: ## Run the root module's tests. TEST_FLAGS=-race adds the race detector.
	go test $(TEST_FLAGS) ./...

test-all: ## Run every module's tests, with the race detector. Some need SDKs, servers, npm or a browser.
	$(if $(RACE),,@echo 'Testing without the race detector, which needs a C compiler.')
	$(MAKE) test TEST_FLAGS='$(RACE) -timeout 30m'
	go test $(RACE) -short -tags ordain_portable ./transport
	go test ./spec/check -run Mutants -prove-mutants
	go test ./internal/scxml -run InEngines -scion-engines
	go test ./gen -run DurableSteps -durable-specs 20
	$(call in-each-module,go test $(RACE) -timeout 30m ./...,. ./tools/dist)
	@# The test cache cannot see the checkout change, and a first run compiles every SDK.
	go -C tools/dist test -count=1 -timeout 45m ./...

generate: ## Rewrite the generated files.
	go run ./gen/internal/regenerate -tests $(SHIPPED)
	go run ./gen/internal/regenerate -tests -engine switch machine/loop/loop.yaml
	go run ./gen/internal/regenerate -tests -core machine/toolcall/toolcall.yaml
	go run ./gen/internal/regenerate $(BENCHED) examples/commit/commit.yaml
	go run ./gen/internal/regenerate -no-check -engine switch $(SYSTEM_FIXTURES)
	go run ./gen/internal/regenerate -no-check $(FIXTURES)
	go run ./gen/internal/regenerate -no-check -core $(CORE_FIXTURES)
	go run ./gen/internal/regenerate -core -subdir switched test/bench/cycle/cycle.yaml
	go run ./gen/internal/regenerate -no-check $(BENCHED_CHARTS)
	go run ./gen/internal/regenerate -no-check -engine switch -subdir switched $(BENCHED_CHARTS)
	go run ./gen/internal/regenerate -durable $(DURABLE)
	go run ./gen/internal/regenerate -durable -no-check test/durable/faulty/faulty.yaml
	go run ./gen/internal/regenerate README.md docs/machines.md

lint: ## Run gofmt, go vet and golangci-lint, and check that go.mod is tidy.
	! gofmt -l . | grep .
	$(call in-each-module,go mod tidy -diff && go vet ./... && $(GOLANGCI_LINT) run --config $(CURDIR)/.ci/golangci.yaml ./...)
	for os in darwin windows; do GOOS=$$os go vet ./...; for module in executor/provider executor/mcp; do GOOS=$$os go -C $$module vet ./...; done; done

tidy: ## Tidy every module.
	$(call in-each-module,go mod tidy)

pin: ## Make the nested modules require ordain's other modules at HEAD.
	commit=$$(git rev-parse HEAD); \
	time=$$(TZ=UTC git log -1 --no-show-signature --date=format-local:%Y%m%d%H%M%S --format=%cd $$commit); \
	$(call in-each-module,for path in $$(sed -n 's|^.*\(github.com/ordain-go/ordain[^ ]*\) v0.0.0-.*|\1|p' go.mod); do \
		go mod edit -require=$$path@v0.0.0-$$time-$${commit:0:12}; done)

bench: ## Run the benchmarks that match BENCH, beside their peers.
	$(call in-each-module,go test -run '^$$' -bench '$(BENCH)' -p 1 -timeout 1h ./... | { grep --line-buffered -v '^\(?\|ok\|PASS\)' || true; })
