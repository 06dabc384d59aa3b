"""`.evalgate.yaml`: its settings, and reading it."""
