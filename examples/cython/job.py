"""Word count with a compiled mapper. Build it first: python setup.py build_ext --inplace"""

from fast_words import Words

import fastmr

job = fastmr.Job(mapper=Words(), reducer=fastmr.Sum())
