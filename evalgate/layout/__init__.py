"""Where a repository keeps its suites and skills, and how it runs Vally."""
