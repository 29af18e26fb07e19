# A tag such as v0.3.0 gives a draft release. A manual run only uploads the files as artifacts.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  tests:
    uses: ./.github/workflows/tests.yml

  wheels:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest, macos-15-intel]
    env:
      # With the stable ABI, the wheel for Python 3.11 serves every later version.
      CIBW_BUILD: cp311-*
      CIBW_ARCHS: auto64
      CIBW_TEST_COMMAND: splitwright check {project}/resources/examples/tables.json
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install uv "cibuildwheel>=3.2"
      - run: python -m cibuildwheel --output-dir dist
      - if: matrix.system == 'ubuntu-latest'
        run: python -m uv build --sdist
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ matrix.system }}
          path: dist/splitwright-*
          if-no-files-found: error

  bundles:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle needs at least the glibc that it was built with.
        system: [ubuntu-22.04, windows-latest, macos-latest, macos-15-intel]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install uv
      - run: .ci/bundle
      - uses: actions/upload-artifact@v5
        with:
          name: bundle-${{ matrix.system }}
          path: |
            dist/splitwright-*.tar.gz
            dist/splitwright-*.zip
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [tests, wheels, bundles]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag matches the version in pyproject.toml
        run: test -f "dist/splitwright-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
