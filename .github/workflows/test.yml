name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  WERROR: 1

jobs:
  majors:
    name: PostgreSQL ${{ matrix.major }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        major: [14, 15, 16, 17, 18]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/test-versions ${{ matrix.major }}

  # Debian 12 has the oldest compiler and Highway that are supported, and the linters' versions.
  debian:
    name: ${{ matrix.script }} on Debian 12
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        script: [test, lint, fuzz, sanitize, package]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/${{ matrix.script }}
