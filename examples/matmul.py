"""Matrix multiply as textbooks give it: each cell goes to every sum that needs it.

    fastmr run examples/matmul.py examples/data/matrices -D rows=3 -D cols=4

The files M* and N* hold `row,col<TAB>value` lines. `fastmr matmul` is the fast way.
"""

import os

import fastmr


def spread(place, value, context):
    row, col = place.split(",")
    if os.path.basename(context.path).startswith("M"):
        for k in range(1, context.conf.get_int("cols") + 1):
            yield f"{row},{k}", ("M", col, int(value))
    else:
        for i in range(1, context.conf.get_int("rows") + 1):
            yield f"{i},{col}", ("N", row, int(value))


def dot(place, entries):
    left = {j: value for matrix, j, value in entries if matrix == "M"}
    yield place, sum(left.get(j, 0) * value for matrix, j, value in entries if matrix == "N")


job = fastmr.Job(mapper=spread, reducer=dot, input_format=fastmr.KeyValueTextInputFormat())
