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
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      # A test skips, with its reason, if its tool or the public data is missing. .ci/run allows no such skip.
      - name: Install the tools that the tests drive
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends mosquitto mbpoll poppler-utils
      - run: make lint
      - run: make test
