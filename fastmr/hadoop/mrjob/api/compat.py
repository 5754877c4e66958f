"""mrjob.compat: settings, under their old names or their current ones."""

import functools
import os
from collections.abc import Mapping
from typing import Any

from fastmr.hadoop.names import current_name, with_old_names
from fastmr.hadoop.old_api import variable_name


def _spellings(name: str) -> list[str]:
    return [name, *with_old_names({current_name(name): ""})]


@functools.cache  # mappers ask for each record
def _variables(name: str) -> list[str]:
    return [variable_name(each) for each in _spellings(name)]


def jobconf_from_env(name: str, default: Any = None) -> Any:
    return next((os.environ[each] for each in _variables(name) if each in os.environ), default)


def jobconf_from_dict(jobconf: Mapping[str, Any], name: str, default: Any = None) -> Any:
    return next((jobconf[each] for each in _spellings(name) if each in jobconf), default)
