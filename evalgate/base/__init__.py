"""What every layer uses: places in text, findings, limits, errors and the sign test."""
