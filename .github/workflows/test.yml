name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUST: "1.95.0" # the tests compare with this compiler's messages

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          rustup toolchain install "$RUST" --profile default
          rustup default "$RUST"
      - name: Let bubblewrap and Chromium make their sandboxes
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # The other tests need Linux's sandboxes and shell tools.
  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: |
          rustup toolchain install "$RUST" --profile default
          rustup default "$RUST"
      - run: python develop.py quick
      - name: Install it as a user would, and look something up in a real project
        run: |
          CBH_COMPILE=0 pipx install .
          cd examples/dice
          cargo fetch
          cargo cbh doctor
          cargo cbh read rand::random_range
