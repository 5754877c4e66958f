"""Input and output formats, compression and storage."""
