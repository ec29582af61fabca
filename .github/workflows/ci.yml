name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The cross build needs Debian, and the clusters need the right to make namespaces.
    container:
      image: debian:12
      options: --privileged --init
    steps:
      - run: apt-get update && apt-get install --yes bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The test of an upgrade builds the last release.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
      # CI has built and tested the packages of both architectures.
      - if: github.ref_type == 'tag'
        run: |
          test -e "dist/nccl-env-vault-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz"
          build/peers/kubernetes/bin/helm package deploy/kubernetes/chart --destination dist
          cd dist && sha256sum -- *.tgz >>SHA256SUMS
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v4
        with:
          name: nccl-env-vault-${{ github.ref_name }}
          path: dist/
          if-no-files-found: error
