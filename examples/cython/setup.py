from Cython.Build import cythonize
from setuptools import Extension, setup

import fastmr

extension = Extension("fast_words", ["fast_words.pyx"], include_dirs=[fastmr.get_include()])

setup(
    name="fast-words",
    ext_modules=cythonize([extension], language_level=3),
    py_modules=[],
    # A compiled mapper depends on the layout of fastmr's classes, which any release may change.
    install_requires=[f"fastmr=={fastmr.__version__}"],
)
