"""What is known of a matrix besides its cells, and whether two matrices fit together."""

from typing import NamedTuple

from fastmr.errors import JobError


class Axis(NamedTuple):
    size: int
    is_declared: bool  # otherwise the size is the largest index that was seen


class Frame(NamedTuple):
    name: str  # for messages
    rows: Axis
    columns: Axis
    zero_in: str | None = None  # the input that has an index of 0
    from_array: bool = False

    def __str__(self) -> str:
        rows, columns = (
            f"{axis.size}{'' if axis.is_declared else '+'}" for axis in (self.rows, self.columns)
        )
        return f"{self.name} ({rows} x {columns})"

    def times(self, right: Frame) -> Frame:
        """The product's frame."""
        sizes = self.columns.size, right.rows.size
        if any(axis.is_declared and axis.size < max(sizes) for axis in (self.columns, right.rows)):
            raise JobError(
                f"the shapes do not fit: {self} has {sizes[0]:,} columns, "
                f"but {right} has {sizes[1]:,} rows"
            )
        zero_in, from_array = self.zero_in or right.zero_in, self.from_array or right.from_array
        product = Frame("an earlier product", self.rows, right.columns, zero_in, from_array)
        if from_array:
            product.refuse_zero("be multiplied with an array")
        return product

    def refuse_zero(self, purpose: str) -> None:
        if self.zero_in:
            raise JobError(
                f"{self.zero_in} has an index of 0, and must count from 1 to {purpose}; "
                "add 1 to its indices"
            )
