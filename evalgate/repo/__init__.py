"""Git and the file system: the only code that reads a repository."""
