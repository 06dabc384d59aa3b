"""A client for the part of GitHub's API that evalgate uses. It knows nothing about suites or the runner."""
