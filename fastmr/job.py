"""A job as its user describes it, checked and turned into steps."""

import copy
from collections.abc import Mapping
from typing import Any, Literal, Self, Unpack

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.aggregate.extremes import Max, Min, TopK
from fastmr._ext.aggregate.sums import Count, Mean, Sum
from fastmr._ext.shuffle.partition import FunctionPartitioner, Partitioner, hash_partition
from fastmr._ext.task.reducers import CompiledReducer, IdentityReducer
from fastmr.conf import Conf
from fastmr.driver import AnyOutput, run_steps
from fastmr.engine.options import RunOptions, settle_options, whole_number
from fastmr.engine.plan import AnyReducer, Step
from fastmr.engine.user_code import UserCode
from fastmr.errors import UsageError
from fastmr.formats.base import InputFormat, OutputFormat
from fastmr.formats.text import TextInputFormat, TextOutputFormat
from fastmr.inputs import AnyInput, as_instance, as_mapper
from fastmr.result import Result
from fastmr.roles import TotalOrderPartitioner

MAX_REDUCERS = 100_000
_VALUE_ORDERS = {False: 0, True: 1, "ascending": 1, "descending": -1}


class Job:
    """A mapper, a reducer and how records pass between them. docs/api.md has the details."""

    def __init__(
        self,
        mapper: Any = None,
        reducer: Any = None,
        *,
        combiner: Any = None,
        partitioner: Any = None,
        reducers: int = 1,
        sort_values: bool | Literal["ascending", "descending"] = False,
        descending: bool = False,
        input_format: InputFormat | None = None,
        output_format: OutputFormat | None = None,
        conf: Mapping[str, Any] | None = None,
    ) -> None:
        if sort_values not in _VALUE_ORDERS:
            raise UsageError(f'sort_values is True, False or "descending", not {sort_values!r}')
        step = Step(
            mapper=as_mapper(mapper),
            combiner=_as_combiner(_instantiate(combiner), _instantiate(reducer)),
            reducer=_as_reducer(_instantiate(reducer)),
            partitioner=_as_partitioner(partitioner),
            reducers=1,
            descending=bool(descending),
            value_order=_VALUE_ORDERS[sort_values],
            input_format=as_instance(input_format or TextInputFormat, InputFormat, "input_format"),
            output_format=as_instance(
                output_format or TextOutputFormat, OutputFormat, "output_format"
            ),
            conf=Conf(conf),
        )
        self.steps: tuple[Step, ...] = (_with_reducers(step, reducers),)

    def then(self, following: Job) -> Self:
        """A job that passes this one's records, with their types, to `following`."""
        if not isinstance(following, Job):
            raise UsageError(f"then() takes a Job, not {following!r}")
        return self._with_steps(*self.steps, *following.steps)

    def replace(
        self,
        *,
        reducers: int | None = None,
        input_format: InputFormat | None = None,
        output_format: OutputFormat | None = None,
        conf: Mapping[str, Any] | None = None,
    ) -> Self:
        """A copy with other input or output, or with `conf` added to each step's settings."""
        steps = [step._replace(conf=Conf({**step.conf, **(conf or {})})) for step in self.steps]
        steps[0] = steps[0]._replace(input_format=input_format or steps[0].input_format)
        steps[-1] = steps[-1]._replace(output_format=output_format or steps[-1].output_format)
        if reducers is not None:
            steps[-1] = _with_reducers(steps[-1], reducers)
        return self._with_steps(*steps)

    def _with_steps(self, *steps: Step) -> Self:
        job = copy.copy(self)
        job.steps = steps
        return job

    def run(
        self, input: AnyInput, output: AnyOutput = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Run to the end. `output` is a new folder, a binary stream, or None to keep records."""
        return run_steps(self.steps, input, output, settle_options(options))


def _with_reducers(step: Step, reducers: int) -> Step:
    if whole_number(reducers, "reducers", 0) > MAX_REDUCERS:
        raise UsageError(f"a job may have at most {MAX_REDUCERS:,} reducers")
    return step._replace(reducers=int(reducers))


def _instantiate(code: Any) -> Any:
    """Accept `Sum` for `Sum()`."""
    return code() if isinstance(code, type) and issubclass(code, Aggregator) else code


def _as_reducer(reducer: Any, role: str = "reducer") -> AnyReducer:
    if reducer is None:
        return IdentityReducer()
    if isinstance(reducer, Aggregator | CompiledReducer):
        return reducer
    return UserCode(reducer, role)


def _as_combiner(combiner: Any, reducer: Any) -> AnyReducer | None:
    if isinstance(combiner, Mean | Count):
        raise UsageError(
            f"{combiner} cannot be a combiner, as the reducer would get {combiner} of parts of "
            f"the values. Use reducer={combiner}, which combines by itself"
        )
    if isinstance(combiner, Aggregator) and _loses_what_is_needed(combiner, reducer):
        raise UsageError(f"after the combiner {combiner}, {reducer} would depend on the splits")
    # An aggregator as reducer combines anyway, and without rounding its partial results.
    if combiner is None or (isinstance(combiner, Aggregator) and repr(combiner) == repr(reducer)):
        return None
    if isinstance(combiner, TopK):
        return UserCode(combiner.combine, "combiner")
    return _as_reducer(combiner, "combiner")


def _loses_what_is_needed(combiner: Aggregator, reducer: Any) -> bool:
    """As far as is known: a user's own aggregator may suit any other."""
    built_in = Sum | Min | Max | TopK
    if isinstance(combiner, Max | TopK) and isinstance(reducer, Max | TopK):
        return bool(getattr(combiner, "n", 1) < getattr(reducer, "n", 1))
    if isinstance(combiner, built_in) and isinstance(reducer, built_in):
        return type(combiner) is not type(reducer)
    return isinstance(reducer, Mean | Count)


def _as_partitioner(partitioner: Any) -> Partitioner | None:
    if partitioner is TotalOrderPartitioner or isinstance(partitioner, TotalOrderPartitioner):
        return None
    if partitioner is None or partitioner is hash_partition:
        return Partitioner()
    if isinstance(partitioner, Partitioner):
        return partitioner
    if not callable(partitioner):
        raise UsageError(
            f"a partitioner is a function of (key, value, reducers), not {partitioner!r}"
        )
    return FunctionPartitioner(partitioner)
