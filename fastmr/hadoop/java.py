"""Values as Java prints them."""

import math


def java_double(number: float) -> str:
    """As Double.toString prints it."""
    if not math.isfinite(number):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(number)]
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    from decimal import Decimal

    shortest = Decimal(repr(number)).normalize()
    first, *rest = shortest.as_tuple().digits
    return f"{'-' * (number < 0)}{first}.{''.join(map(str, rest)) or 0}E{shortest.adjusted()}"


def java_text(item: object) -> str:
    """As the toString of the Writable that it was read from."""
    if isinstance(item, str):
        return item
    if isinstance(item, float):
        return java_double(item)
    if isinstance(item, bytes):
        return item.hex(" ")
    if isinstance(item, dict):
        return "{" + ", ".join(f"{java_text(name)}={java_text(item[name])}" for name in item) + "}"
    if isinstance(item, bool):
        return "true" if item else "false"
    return "(null)" if item is None else str(item)
