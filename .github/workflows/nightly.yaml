name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      files: ${{ steps.plan.outputs.files }}
    steps:
      - uses: actions/checkout@v7
      - id: plan
        shell: bash
        run: |
          files=$(grep -rl '^seatrial:' scenarios/explore | sort | jq -Rnc '[inputs]')
          echo "files=$files" >> "$GITHUB_OUTPUT"

  explore:
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        file: ${{ fromJSON(needs.plan.outputs.files) }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - run: bin/seatrial explore "$FILE" --budget 45m --seed "$GITHUB_RUN_NUMBER" --out out
        env:
          FILE: ${{ matrix.file }}
      - if: ${{ !cancelled() }}
        run: cat out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: explore-${{ strategy.job-index }}
          path: out
