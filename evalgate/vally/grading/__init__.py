"""The static grader, and the runs and workspaces that it grades."""
