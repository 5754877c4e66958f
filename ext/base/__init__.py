"""Memory, CPU dispatch and the few system calls that Python lacks."""
