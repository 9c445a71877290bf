name: Set up
description: Install Go, restore the cluster programs, and build bin/seatrial.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version-file: go.mod
    # Each job has a key of its own, because the backends build different programs.
    - uses: actions/cache@v6
      with:
        path: ~/.cache/seatrial
        key: seatrial-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ hashFiles('go.sum', 'harness/internal/cluster/binaries/**') }}
    - name: Allow the user namespaces that sim isolates pods with
      shell: bash
      run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
    - shell: bash
      run: make build
