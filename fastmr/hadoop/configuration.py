"""Hadoop's configuration: XML files, `final`, `${...}` and old names."""

import os
from collections.abc import Iterable, Iterator, Mapping

from fastmr.conf import Conf
from fastmr.errors import UsageError
from fastmr.hadoop.names import current_name, with_old_names

_MAX_SUBSTITUTIONS = 20  # in one value, as in Hadoop


def site_files() -> list[str]:
    """The `*-site.xml` files in HADOOP_CONF_DIR."""
    folder = os.environ.get("HADOOP_CONF_DIR", "")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith("-site.xml")]


def load_configuration(
    files: Iterable[str | os.PathLike[str]] = (),
    settings: Mapping[str, str] | Iterable[tuple[str, str]] = (),
    *,
    site: bool = True,
) -> Conf:
    """The site files, then `files`, then `settings`, with variables expanded.

    A later file overrides all but `final` properties; `settings` override those too. A setting
    that has an old name can be given and read under either.
    """
    raw: dict[str, str] = {}
    final: set[str] = set()
    for path in [*(site_files() if site else ()), *files]:
        for name, value, is_final in _properties(os.fspath(path)):
            if value and name not in final:
                raw[name] = value
            if is_final:
                final.add(name)
    pairs = settings.items() if isinstance(settings, Mapping) else settings
    raw.update((current_name(name.strip()), value) for name, value in pairs)
    return Conf(with_old_names({name: _expand(name, raw) for name in raw}))


def _properties(path: str) -> Iterator[tuple[str, str | None, bool]]:
    from xml.etree import ElementInclude, ElementTree

    try:
        root = ElementTree.parse(path).getroot()
        ElementInclude.include(root, base_url=path)
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
    except (SyntaxError, LookupError, ValueError) as error:
        raise UsageError(f"{path} is not valid XML: {error}") from None
    if root.tag != "configuration":
        raise UsageError(f"{path} should hold <configuration>, not <{root.tag}>")
    for entry in root.iter("property"):
        name, value, final = (
            entry.findtext(field, entry.get(field, "")) for field in ("name", "value", "final")
        )
        if name.strip():
            yield current_name(name.strip()), value, final.strip() == "true"


def _expand(name: str, raw: Mapping[str, str]) -> str:
    """Replace variables, innermost first, until one is unknown or refers to itself."""
    value = raw[name]
    if "${" not in value:
        return value
    import re

    for _ in range(_MAX_SUBSTITUTIONS + 1):
        found = re.search(r"\$\{([^}$ ]+)\}", value)
        replacement = _look_up(found[1], raw) if found else None
        if not found or replacement is None or found[0] in replacement:
            return value
        value = value[: found.start()] + replacement + value[found.end() :]
    raise UsageError(
        f"the setting {name} needs over {_MAX_SUBSTITUTIONS} substitutions; is there a cycle?"
    )


def _look_up(variable: str, raw: Mapping[str, str]) -> str | None:
    if variable.startswith("env."):
        name, dash, default = variable.removeprefix("env.").partition("-")
        if not dash:
            return os.environ.get(name)
        if name.endswith(":"):
            return os.environ.get(name[:-1]) or default
        return os.environ.get(name, default)
    return _system_property(variable) or raw.get(current_name(variable))


def _system_property(name: str) -> str | None:
    """Those of a JVM's that configuration files lean on."""
    import getpass
    import tempfile

    properties = {
        "java.io.tmpdir": tempfile.gettempdir,
        "user.dir": os.getcwd,
        "user.home": lambda: os.path.expanduser("~"),
        "user.name": getpass.getuser,
    }
    return properties[name]() if name in properties else None
