name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  SCENARIOS: scenarios/reported

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - name: Install the linters
        run: |
          bash .ci/tools.sh "$RUNNER_TEMP/tools"
          echo "$RUNNER_TEMP/tools/bin" >> "$GITHUB_PATH"
      - run: make lint generated
      - run: actionlint

  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - run: make test RACE=1
      - name: Test the report's page
        run: go test ./reports/testdata/browser
        env:
          CHROMIUM: google-chrome

  sim:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - name: Compare with the baseline
        run: make e2e BACKEND=sim
      - name: Prove that the scenarios can fail
        run: make prove
      - if: ${{ !cancelled() }}
        run: cat reports/out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report-sim
          path: reports/out

  oldest:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - run: bin/seatrial run "$SCENARIOS" --backend sim --kubernetes 1.21 --out out
      - if: ${{ !cancelled() }}
        run: cat out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report-oldest
          path: out

  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - id: plan
        run: |
          matrix=$(bin/seatrial matrix "$SCENARIOS" --shards 4 --kubernetes v1.35.0,v1.37.0)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  kind:
    name: kind ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - run: bin/seatrial run "$SCENARIOS" --backend kind --shard "$SHARD" --node-image "$NODE_IMAGE" --out out
        env:
          SHARD: ${{ matrix.shard }}
          NODE_IMAGE: kindest/node:${{ matrix.kubernetes }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ strategy.job-index }}
          path: out

  report:
    needs: [plan, kind]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: find shards -maxdepth 2 -name report.json -exec bin/seatrial report --out merged {} +
      - if: ${{ !cancelled() }}
        run: cat merged/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report-kind
          path: merged
      # A version that lost every shard leaves no trace in the others' reports.
      - name: Require every shard's job to have passed
        if: needs.kind.result != 'success'
        run: exit 1
