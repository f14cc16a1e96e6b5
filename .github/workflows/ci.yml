# Each job runs ./dev on Debian 12, as a developer would.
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

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init --shm-size=1g
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: 'PostgreSQL 15 and 18, linters and sanitizers', command: test, conda: true}
          - {name: PostgreSQL 16, command: check --postgres 16, conda: true}
          - {name: PostgreSQL 17, command: check --postgres 17, conda: true}
          - {name: Unit tests on aarch64, command: aarch64}
          - {name: Packages, command: package}
    steps:
      - name: Install what the actions need
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.conda
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: ./dev ${{ matrix.command }}
      - name: Check and install the Debian package
        if: matrix.command == 'package'
        run: |
          apt-get install --yes --no-install-recommends lintian ./dist/*.deb
          lintian --fail-on error,warning dist/*.deb
      - uses: actions/upload-artifact@v4
        if: matrix.command == 'package'
        with:
          name: packages
          path: dist/
