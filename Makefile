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
# RACE=1 tests with the race detector, which needs a C compiler and a build cache of its own.
RACE      ?=
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build e2e baseline prove parity test lint generate generated bench soak fuzz dist shards clean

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

# A benchmark that starts clusters takes one turn, or BENCHTIME; the others need many.
BENCHTIME ?= 1x
CLUSTERS  := ./harness/internal/campaign/bench ./harness/internal/cluster/sim ./harness/internal/cluster/kind ./cmd/seatrial
bench: build
	tags=$$($(SEATRIAL) doctor --backend kind >/dev/null && echo engine); \
	go test -p 1 -tags "$$tags" -run '^$$' -bench . -benchtime $(BENCHTIME) -timeout 60m $(CLUSTERS)
	go test -p 1 -run '^$$' -bench . $$(go list ./... | grep -v $(CLUSTERS:.%=-e '%$$'))

# The idle and the busy half each make at least SOAK runs, not counting skipped ones.
SOAK ?= 100
soak: build
	$(SEATRIAL) run $(SCENARIOS) --out $(OUT)/soak-first --quiet $(ARGS)
	@set -e; passed=$$(grep -Ec '"verdict": *"pass"' $(OUT)/soak-first/report.json); \
	run="$(SEATRIAL) run $(SCENARIOS) --quiet --repeat $$(( ($(SOAK) + passed - 1) / passed ))"; \
	set -x; $$run --seed 1000 --out $(OUT)/soak-idle $(ARGS); \
	busy=; trap 'kill $$busy' EXIT; trap 'exit 130' INT TERM HUP; \
	for core in $$(seq $$(getconf _NPROCESSORS_ONLN)); do yes >/dev/null & busy="$$busy $$!"; done; \
	$$run --seed 2000 --out $(OUT)/soak-busy $(ARGS)
	$(SEATRIAL) prove scenarios --repeat 10 --out $(OUT)/soak-prove --quiet $(ARGS)
	@if $(SEATRIAL) doctor --backend kind >/dev/null; then set -x; \
		$(SEATRIAL) run $(SCENARIOS) --backend kind --repeat 2 --seed 3000 --out $(OUT)/soak-kind --quiet $(ARGS); \
	else echo "No container engine answers, so the part on kind is left out."; fi

# Shrinking each new input would take nearly all of the time.
FUZZTIME ?= 2m
fuzz:
	set -e; for reader in scenario history; do \
		go test -run '^$$' -fuzz FuzzRead -fuzztime $(FUZZTIME) -fuzzminimizetime 0 ./harness/internal/$$reader; \
	done

# An archive brings the programs that a run needs, and the source that the bundled scenarios name.
SOURCE := cmd docs fixtures harness operator reports scenarios Makefile go.mod go.sum $(wildcard README.md CHANGELOG.md LICENSE)
DIST   ?= dist
dist:
	rm -f $(DIST)/seatrial-*.tar.gz
	set -e; for platform in $(PLATFORMS); do \
		name=seatrial-$(VERSION)-$${platform%/*}-$${platform#*/}; rm -rf $(DIST)/$$name; mkdir -p $(DIST)/$$name; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -o $(DIST)/$$name/seatrial \
			-ldflags '-s -w -X github.com/seatrial/seatrial/harness/internal/campaign.release=$(VERSION)' ./cmd/seatrial; \
		tar -cf - --exclude reports/out --exclude seatrial-out $(SOURCE) | tar -xf - -C $(DIST)/$$name; \
		go run ./harness/internal/cluster/ship $$platform $(DIST)/$$name cmd/operator cmd/operand; \
		tar -czf $(DIST)/$$name.tar.gz -C $(DIST) $$name; rm -r $(DIST)/$$name; \
	done
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz >checksums.txt

# Two shards of the reported cases, as an Indexed Job on a kind cluster.
shards: build
	$(SEATRIAL) pack scenarios/reported --with scenarios/steps --with fixtures --out bin/shards.tar
	$(SEATRIAL) run fixtures/shards/seatrial.yaml --backend kind --out $(OUT)/shards $(ARGS)

clean:
	rm -rf bin dist $(OUT)
