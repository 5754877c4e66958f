"""Pickled messages over a pair of pipes."""

import _thread
import os
import pickle
from typing import Any


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming, self.outgoing = incoming, outgoing
        self._sending = _thread.allocate_lock()  # a task's own threads may log

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        left = memoryview(len(data).to_bytes(8) + data)
        with self._sending:
            while left:
                left = left[os.write(self.outgoing, left) :]

    def receive(self) -> Any:
        """Raises EOFError if the other side is gone."""
        return pickle.loads(self._read(int.from_bytes(self._read(8))))

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        left = memoryview(data)
        while left:
            if not (count := os.readv(self.incoming, [left])):
                raise EOFError
            left = left[count:]
        return data

    def close(self) -> None:
        os.close(self.incoming)
        os.close(self.outgoing)
