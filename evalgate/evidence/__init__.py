"""Gathers the facts that rules read. This is the last input of a check."""
