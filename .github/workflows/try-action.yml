# Tries a published release, through the action, on the demo. Start it by hand from the release's tag.
name: Try the action
on: workflow_dispatch
permissions:
  contents: read
jobs:
  demo:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: ./
        with:
          working-directory: demo
          check-arguments: --min-coverage 80
          artifact: coverage-${{ matrix.system }}
