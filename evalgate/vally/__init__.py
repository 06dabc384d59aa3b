"""What Vally 0.19 accepts and does, as tables and pure functions."""
