"""The Python jobs among the workloads, as `fastmr run` takes them."""
