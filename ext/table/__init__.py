"""Tables of numbers in text: fields, rows and samples."""
