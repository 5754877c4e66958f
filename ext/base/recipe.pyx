"""Copying and pickling for classes that hold C state."""


def rebuild(cls, arguments, keywords):
    return cls(*arguments, **keywords)


cdef class Recipe:
    """Copies and pickles as the call that made it, so each task starts from a clean instance."""

    def __cinit__(self, *arguments, **keywords):
        self._arguments, self._keywords = arguments, keywords

    def __reduce__(self):
        return rebuild, (type(self), self._arguments, self._keywords)

    def fresh(self):
        return rebuild(type(self), self._arguments, self._keywords)
