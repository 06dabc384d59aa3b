"""File formats: text in, positioned data and faults out. Nothing here opens a file."""
