"""The compiled hot paths, a subfolder for each."""
