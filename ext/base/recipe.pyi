from typing import Any, Self

from typing_extensions import disjoint_base

def rebuild[T](cls: type[T], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> T: ...

@disjoint_base
class Recipe:
    def fresh(self) -> Self: ...
