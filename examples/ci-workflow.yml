# A GitHub Actions workflow that tests an Ascend project on an ordinary runner. Copy it to
# .github/workflows/, keep the job that fits, and fill in FOOTHILL_SOURCE.
name: Ascend tests on Foothill

on: [push, pull_request]

env:
  # What pip installs: a wheel's URL, or git+URL@COMMIT. It is written here because a pull request
  # from a fork sees none of the repository's variables.
  FOOTHILL_SOURCE: git+URL@COMMIT
  # Refuse what this chip would refuse.
  FOOTHILL_SOC: Ascend910B3
  # Runners differ. On one instruction set, results are bit-identical from run to run.
  FOOTHILL_ISA: avx2

jobs:
  pytorch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$FOOTHILL_SOURCE" torch==2.14.0 torch-npu==2.14.0 pytest
      - name: Test under the checker
        run: foothill check pytest

  cmake:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$FOOTHILL_SOURCE"
      - name: Build
        run: |
          eval "$(foothill env)"
          cmake -S . -B build
          cmake --build build --parallel
      - name: Test under the checker
        run: foothill check ctest --test-dir build --output-on-failure
