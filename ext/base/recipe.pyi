from typing import Any, Self, TypeVar

from typing_extensions import disjoint_base

_T = TypeVar("_T")

def rebuild(cls: type[_T], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> _T: ...

@disjoint_base
class Recipe:
    def fresh(self) -> Self: ...
