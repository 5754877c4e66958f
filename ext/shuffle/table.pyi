from typing import final

@final
class KeyTable:
    def __new__(cls, memory: int, state_size: int) -> KeyTable: ...
