"""Packs a run's parcels for local workers, without cloudpickle where fastmr's own code is all."""

import io
import os
import pickle
from types import FunctionType
from typing import Any

from fastmr.engine.parcel import Extras, Parcel, PickledParcel
from fastmr.engine.tasks import noting_scratch_files

_OWN_MODULES = tuple(
    f"fastmr.{name}" for name in ("_ext", "blocks", "conf", "engine", "formats", "hadoop", "jobs")
)


class _OwnPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and not (
            value.__module__.startswith(_OWN_MODULES)
            or value.__module__.partition(".")[0] in ("builtins", "functools", "numpy", "re")
        ):
            raise pickle.PicklingError
        return NotImplemented


def pack_for_workers[T](classes: dict[str, type], is_shared: bool, value: T) -> Parcel[T]:
    """Importing cloudpickle takes a tenth of a short built-in job."""
    stream = io.BytesIO()
    pickler = _OwnPickler(stream)
    try:
        with noting_scratch_files() as files:
            pickler.dump(value)
        pickler.dump(Extras(classes=dict(classes)))
    except Exception:  # the Shipper can do more, and explains what it cannot
        from fastmr.engine.shipping import Shipper

        return Shipper(classes, None, is_shared).pack(value)
    return PickledParcel(stream.getvalue(), list(files), os.urandom(16))
