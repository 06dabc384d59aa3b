"""The forms that Vally has removed, and what replaces them."""
