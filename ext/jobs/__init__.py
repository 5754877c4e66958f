"""The compiled mappers and reducers of the built-in jobs."""
