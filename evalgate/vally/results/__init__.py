"""The files that a Vally run writes."""
