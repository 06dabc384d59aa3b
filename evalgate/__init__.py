"""Stops broken agent-skill evals at the pull request."""

__version__ = "1.2.0"
