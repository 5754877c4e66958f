"""From what tasks write to a committed output."""
