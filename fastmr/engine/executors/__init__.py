"""Where tasks run: in this process, or in workers."""
