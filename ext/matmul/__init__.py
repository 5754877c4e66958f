"""Matrix multiply: cells, their blocks, and the join of two matrices."""
