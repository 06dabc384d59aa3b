name: Latest dependencies

# Users install without the lock, so a new release of a library or of git can break evalgate without any commit here.
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@6d4fd22b20465ccc0f7354476588e8df7c9ca0e0 # v7.1.0
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@f457c30a868e4760d3a6fcea5f25dc655b8edf39 # v3
        with:
          init-shell: none
      - name: Install as a user does, and run every command with the oldest and the newest git
        run: make test-installed
      - name: Run all tests with the latest libraries
        if: ${{ !cancelled() }}
        run: make lock && make test
