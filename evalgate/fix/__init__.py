"""Mechanical repairs that edit only the text concerned."""
