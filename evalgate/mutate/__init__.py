"""Proves graders with wrong results. Only this package runs a suite's commands."""
