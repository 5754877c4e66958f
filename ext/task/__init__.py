"""The bridges between records and mappers or reducers."""
