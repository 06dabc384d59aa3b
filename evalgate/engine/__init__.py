"""The pipeline from a repository to a report."""
