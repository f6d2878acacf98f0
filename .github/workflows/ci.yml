name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The sandbox's own Docker engine needs root and a machine with no other, which a privileged container is.
    container:
      image: node:20-bookworm
      options: --privileged --init
    env:
      AWS_EC2_METADATA_DISABLED: "true"
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The upgrade tests build the last release.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - run: npm run policy -- staging
      - run: npm run policy -- prod
