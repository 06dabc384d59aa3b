"""A spec as the plain `Suite` that rules read."""
