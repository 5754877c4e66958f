"""Batches of columns, as a dict for each row."""

cimport cython


@cython.final
cdef class DictsReader:
    """Iterates (row number, dict). A batch is (first number, rows, a list for each name)."""

    cdef object batches
    cdef dict blank, columns
    cdef Py_ssize_t first, rows, taken
    cdef object __weakref__

    def __init__(self, batches):
        self.batches = iter(batches)

    def current_line(self):
        return self.first + self.taken

    def __iter__(self):
        return self

    def __next__(self):
        while self.taken == self.rows:
            self.first, self.rows, self.columns = next(self.batches)
            self.blank, self.taken = dict.fromkeys(self.columns), 0
        cdef dict row = self.blank.copy()
        for name, items in self.columns.items():
            row[name] = (<list?>items)[self.taken]
        self.taken += 1
        return self.first + self.taken - 1, row
