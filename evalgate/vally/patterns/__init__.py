"""Regexes and globs, as Vally's JavaScript reads them."""
