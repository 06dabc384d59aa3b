"""The GitHub Action around the engine."""
