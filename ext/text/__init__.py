"""Reading and writing text: lines, words and numbers."""
