name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true
jobs:
  linux:
    name: ${{ matrix.script }}
    strategy:
      fail-fast: false
      matrix:
        script: [lint, test, slow]
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # The scripts install actionlint, Neovim and the oldest Go with it.
      - if: matrix.script != 'test'
        run: |
          "$CONDA/bin/conda" create -qy -p "$RUNNER_TEMP/micromamba" --override-channels -c conda-forge micromamba
          echo "$RUNNER_TEMP/micromamba/bin" >> "$GITHUB_PATH"
      - run: .ci/${{ matrix.script }}
  other-systems:
    name: test on ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: cargo test --locked --no-fail-fast
