"""What Vally accepts, as tables."""
