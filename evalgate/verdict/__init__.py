"""The sign test's verdict on a finished run."""
