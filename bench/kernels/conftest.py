import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastmr


@pytest.fixture(scope="session")
def loops(tmp_path_factory):
    """loops.pyx, built afresh so that it matches the engine, and with the engine's flags."""
    folder = tmp_path_factory.mktemp("loops")
    source = shutil.copy(Path(__file__).with_name("loops.pyx"), folder)
    flags = {
        "CPATH": fastmr.get_include(),
        "CFLAGS": "-O2 -ffp-contract=off -DNDEBUG",
    }
    build = [sys.executable, "-m", "Cython.Build.Cythonize", "--inplace", source]
    subprocess.run(build, env=os.environ | flags, cwd=folder, check=True)
    sys.path.insert(0, str(folder))
    return importlib.import_module("loops")
