- id: evalgate
  name: evalgate
  description: Find defects in the eval suites that a commit touches.
  entry: evalgate pre-commit
  language: python
  language_version: python3.15
  # A commit that only deletes a fixture passes no file names.
  always_run: true
  require_serial: true
  stages: [pre-commit, manual]
  types: []
