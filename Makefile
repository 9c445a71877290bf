# Every program is built with the same flags, so that all share one build cache.
export CGO_ENABLED := 0

SEATRIAL  := bin/seatrial
SCENARIOS ?= scenarios/reported
OUT       ?= reports/out
BASELINE  ?= reports/baseline.json
# kind where a container engine answers, else sim. Name one to forbid the fall-back.
BACKEND   ?=
# More flags for seatrial, such as ARGS="--var defect=installs-once".
ARGS      ?=
# The race detector needs a C compiler; without one the tests run plain.
RACE      ?= $(if $(shell command -v $$(go env CC)),1)
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build e2e baseline prove parity test lint generate generated bench soak dist clean

build:
	go build -o $(SEATRIAL) ./cmd/seatrial

# The baseline speaks of the default scenarios only.
e2e: build
	@backend=$(BACKEND); \
	if [ -z "$$backend" ]; then \
		if $(SEATRIAL) doctor --backend kind >/dev/null; then backend=kind; else backend=sim; \
			echo "No container engine answers, so this runs on sim: a real control plane with simulated nodes."; fi; \
	fi; \
	set -x; $(SEATRIAL) run $(SCENARIOS) --backend $$backend --out $(OUT) \
		$(if $(filter scenarios/reported,$(SCENARIOS)),$(addprefix --baseline ,$(wildcard $(BASELINE)))) $(ARGS)

# Renews the baseline from the last make e2e.
baseline: build
	$(SEATRIAL) report $(OUT) --save-baseline $(BASELINE)

prove: build
	$(SEATRIAL) prove scenarios --backend $(or $(BACKEND),sim) --out $(OUT)/prove $(ARGS)

# The tables decide, so a run that fails on both backends does not stop it.
PARITY ?= scenarios/reported scenarios/checks scenarios/explore
parity: build
	for backend in sim kind; do for command in run prove; do \
		$(SEATRIAL) $$command $(PARITY) --backend $$backend --out $(OUT)/$$command-$$backend --quiet $(ARGS); \
		case $$? in 0|1) ;; *) exit 3 ;; esac; \
	done; done
	cd $(OUT) && status=0 && for command in run prove; do \
		$(CURDIR)/$(SEATRIAL) compare $$command-sim $$command-kind || status=1; \
	done && exit $$status

test:
	$(if $(RACE),CGO_ENABLED=1) go test $(if $(RACE),-race) -timeout 40m ./...

lint:
	go vet ./...
	golangci-lint run ./...

generate:
	go generate ./...

generated: generate
	go mod tidy -diff
	@test -z "$$(git status --porcelain)" || { git status --short; echo "Generated files are out of date: run make generate, and commit."; exit 1; }

bench:
	go test -p 1 -run '^$$' -bench . -timeout 60m ./...

clean:
	rm -rf bin dist $(OUT)
