"""The matmul function: from the user's operands to the user's output."""

from typing import Any, Literal, Unpack

from fastmr.driver import AnyOutput, Output
from fastmr.engine.options import RunOptions, settle_options, whole_number
from fastmr.engine.run import Run
from fastmr.engine.session import INLINE_BYTES
from fastmr.engine.splitting import total_work
from fastmr.errors import UsageError, brief
from fastmr.inputs import find_sources
from fastmr.job import MAX_REDUCERS
from fastmr.jobs.matmul.files import FileOperand
from fastmr.jobs.matmul.folder import InFolder
from fastmr.jobs.matmul.formats import CellOutputFormat, MatrixInputFormat
from fastmr.jobs.matmul.matrix import Room
from fastmr.jobs.matmul.multiplication import Multiplication
from fastmr.jobs.matmul.operands import Operand
from fastmr.jobs.matmul.product import HeldProduct, Product

FORMATS = ("text", "mtx")
_ONE_THREAD_BYTES = 64 << 10


def matmul(
    a: Any,
    b: Any,
    output: AnyOutput = None,
    *,
    format: Literal["text", "mtx"] = "text",
    reducers: int = 1,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    **options: Unpack[RunOptions],
) -> Product:
    """The product of two matrices, with a cell wherever at least one pair of entries meets.

    An operand is text files (`row,col<TAB>value` lines or Matrix Market), a NumPy array, a scipy
    sparse matrix or an earlier product. Integers give exact integers; any float makes it float64.
    """
    settled = settle_options(options)
    if format not in FORMATS:
        raise UsageError(f"the format should be {' or '.join(FORMATS)}, not {brief(format)}")
    if whole_number(reducers, "reducers", 1) > MAX_REDUCERS:
        raise UsageError(f"a job may have at most {MAX_REDUCERS:,} reducers")
    if settled.limit is not None:
        raise UsageError("matmul takes no limit, since it would give wrong sums")
    reader = MatrixInputFormat(separator, decimal, encoding, errors)
    with Run(settled, output) as run:
        operands = [_as_operand(a, "a", reader, run)]
        if not (a is b or (isinstance(a, str) and isinstance(b, str) and a == b)):
            operands.append(_as_operand(b, "b", reader, run))
        sources = [source for operand in operands for source in operand.sources]
        size = total_work(sources)
        is_tiny = size <= _ONE_THREAD_BYTES and all(operand.sources for operand in operands)
        run.start(inline=size <= INLINE_BYTES, threads=not is_tiny)
        is_local = size <= INLINE_BYTES and run.shares_scratch
        target = Output(run, output, CellOutputFormat(format == "mtx"), sources)
        is_in_memory = output is None and all(operand.array is not None for operand in operands)
        if is_local and is_in_memory and (product := _directly(run, operands, target)):
            return product
        room = Room(settled.memory // 8 if is_local else 0)
        multiplication = Multiplication(run, operands, int(reducers), room)
        kept = None
        if output is None:
            kept = multiplication.keep()
        elif format == "mtx":
            multiplication.write_market(target)
        else:
            multiplication.write_lines(target)
        multiplication.release()
        target.finish()
        counters, frame = multiplication.counters, multiplication.frame
        return Product(run, target, counters, frame, multiplication.is_float, kept)


def _directly(run: Run, operands: list[Operand], target: Output) -> Product | None:
    from fastmr.jobs.matmul.direct import multiply_directly

    frame = operands[0].frame.times(operands[-1].frame)
    held = multiply_directly(run, operands[0].array, operands[-1].array)
    cells_in = sum(operand.array.size for operand in operands)
    return None if held is None else HeldProduct(run, target, cells_in, frame, held)


def _as_operand(value: Any, name: str, reader: MatrixInputFormat, run: Run) -> Operand:
    if isinstance(value, Product):
        return value.operand()
    if isinstance(value, InFolder):
        return value.operand(reader, run)
    if hasattr(value, "tocoo") or hasattr(value, "__array__"):
        from fastmr.jobs.matmul.arrays import ArrayOperand

        return ArrayOperand(value, f"the array {name}")
    return FileOperand(find_sources(value, run), reader)
