# The example pull request is broken on purpose.
preset: vally
exclude: [examples/pull-request]
rules: { stimulus-timeout: warning }
