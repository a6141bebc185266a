# Real Windows and macOS. The story comes first, and the tests run even if it fails.
name: systems
on: [push, pull_request, workflow_dispatch]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  system:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      CGO_ENABLED: 0
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: go install ./cmd/clresolve
      - run: .ci/story "$RUNNER_TEMP/native"
      - name: An x86-64 environment, which the arm64 program must hand to the amd64 one
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: |
          GOARCH=amd64 go build -o "$RUNNER_TEMP/amd64/" ./cmd/clresolve
          CONDA_SUBDIR=osx-64 PATH=$RUNNER_TEMP/amd64:$PATH .ci/story "$RUNNER_TEMP/rosetta"
          (clresolve check --app "$RUNNER_TEMP/rosetta/env" 2>&1 || true) | grep 'amd64 build'
      - if: ${{ !cancelled() }}
        run: go test -short ./...
